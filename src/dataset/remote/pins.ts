import { SimAgentError } from '../../base/errors.js';
import { suggest } from '../../base/text.js';
import type { Field, Fields } from '../../syntax/fields.js';
import { isAddress, namesSeveral, removeQuery } from './address.js';

/** The SHA-256 of each file, by the end of its path. That of a single file has the empty name. */
export type Pins = Map<string, string>;

const SEVERAL = 'Give each file its own, as in (sha256 ("a.json" "HASH") ("b.json" "HASH")).';

export function readPins(fields: Fields, name: string | undefined): Pins | undefined {
  const field = fields.get('sha256');
  if (!field || name === undefined) return undefined;
  if (!isAddress(name)) return field.error('(sha256 …) pins a file that is downloaded, and this is a path. Remove it.');
  if (field.values[0]?.kind !== 'list')
    return namesSeveral(name)
      ? field.error(`This address names several files. ${SEVERAL}`)
      : new Map([['', parseHash(field, field.text())]]);
  const pins: Pins = new Map();
  for (const { items } of field.values) {
    const [file, hash] = items;
    if (!file || !hash || items.length > 2) return field.error(SEVERAL);
    if (pins.has(file.text)) field.error(`"${file.text}" is pinned twice. Keep one.`);
    pins.set(file.text, parseHash(field, hash.text));
  }
  return pins;
}

function parseHash(field: Field, text: string | undefined): string {
  const hash =
    text
      ?.trim()
      .toLowerCase()
      .replace(/^sha256:/, '') ?? '';
  if (text !== undefined && !/^[\da-f]{64}$/.test(hash))
    field.error('A SHA-256 has 64 hexadecimal digits, as "sha256sum FILE" prints them. Copy all of them.');
  return hash;
}

/** With any pin, each file needs one, so that a file which appears later cannot join the rows unseen. */
export function findPin(pins: Pins | undefined, address: string): string | undefined {
  if (!pins) return undefined;
  const path = removeQuery(address);
  const [name] = [...pins.keys()]
    .filter((each) => each === '' || path.endsWith(`/${each}`))
    .sort((left, right) => right.length - left.length);
  if (name !== undefined) return pins.get(name);
  const file = path.slice(path.lastIndexOf('/') + 1);
  throw new SimAgentError(`(sha256 …) has no hash for ${path}. Add ("${file}" "HASH").${suggest(file, pins.keys())}`);
}
