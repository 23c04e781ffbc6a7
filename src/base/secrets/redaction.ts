// The environment belongs to the process, and so does what is known of its secrets.

import { type Secret, SecretFinder } from './secret-finder.js';
import { looksRandom, SHORTEST_SECRET } from './secret-rules.js';

const MARK = /\[redacted ([^\]\s]+)\]/g;
const LONGEST_HELD = 4096;

/** The name of each secret's variable. A secret stays one when its variable changes. */
const names = new Map<string, string>();
let finders: { inResults: SecretFinder; inMessages: SecretFinder } | undefined;

export function addSecrets(secrets: Secret[]): void {
  const known = names.size;
  for (const { text, name } of secrets) if (!names.has(text)) names.set(text, name);
  if (names.size === known) return;
  const all = [...names].map(([text, name]) => ({ text, name }));
  let inResults: SecretFinder | undefined;
  let inMessages: SecretFinder | undefined;
  // Secrets are added one variable at a time, and most runs have no error.
  finders = {
    get inResults(): SecretFinder {
      inResults ??= new SecretFinder(all, false);
      return inResults;
    },
    get inMessages(): SecretFinder {
      inMessages ??= new SecretFinder(all, true);
      return inMessages;
    },
  };
}

/** Hides the secrets in every text and key of a JSON value. One that has none is given back itself. */
export function redact<Value>(value: Value): Value {
  if (!finders) return value;
  const { inResults } = finders;
  return mapTexts(value, (text) => hide(text, inResults));
}

/** No result depends on a message, so here a password that is an ordinary word is hidden too. */
export function redactMessage(text: string): string {
  return finders ? hide(text, finders.inMessages) : text;
}

/** The variable whose key this text holds whole. A phrase does not count, since a file may have it by chance. */
export function findKey(text: string): string | undefined {
  for (const [secret, name] of names) if (text.includes(secret) && looksRandom(secret)) return name;
  return undefined;
}

/** The variable of the first secret that `redact` would hide in a JSON value. */
export function findSecretName(value: unknown): string | undefined {
  let name: string | undefined;
  mapTexts(value, (text) => {
    name ??= finders?.inResults.find(text)[0]?.name;
    return text;
  });
  return name;
}

/** The first mark in this text that stands for a secret. */
export function findMark(text: string): string | undefined {
  return [...text.matchAll(MARK)].find(([, name]) => [...names.values()].includes(name ?? ''))?.[0];
}

/** Redacts a text that comes in chunks. Each method gives the next part that can be shown. */
export class StreamRedactor {
  private held = '';

  /** Holds back a line until it is whole. */
  push(chunk: string): string {
    this.held += chunk;
    if (!finders) return this.flush();
    const lineStart = this.held.lastIndexOf('\n') + 1;
    return this.take(Math.max(lineStart, this.held.length - LONGEST_HELD));
  }

  /** For one who cannot wait for the end of the line. Holds back only what may be the start of a secret. */
  release(): string {
    return this.take(this.held.length);
  }

  flush(): string {
    const { held } = this;
    this.held = '';
    return redact(held);
  }

  private take(length: number): string {
    if (!finders) return this.flush();
    if (length === 0) return '';
    const { held } = this;
    const open = Math.min(length, finders.inResults.findOpenEnd(held));
    const around = open < held.length && finders.inResults.find(held).find(({ end }) => end > open);
    const cut = around ? Math.min(open, around.start) : open;
    this.held = held.slice(cut);
    return redact(held.slice(0, cut));
  }
}

/** Puts secrets back into what returns to where they came from, so that a mark never overwrites one. */
export class RoundTrip {
  /** What each mark stood for, in order. */
  private readonly hidden = new Map<string, string[]>();

  redact<Value>(value: Value): Value {
    if (!finders) return value;
    const { inResults } = finders;
    return mapTexts(value, (text) =>
      hide(text, inResults, (mark, secret) => this.hidden.set(mark, (this.hidden.get(mark) ?? []).concat(secret))),
    );
  }

  restore<Value>(value: Value): Value {
    if (this.hidden.size === 0) return value;
    return mapTexts(value, (text) => {
      const marks = text.match(MARK) ?? [];
      const counts = new Map<string, number>();
      return text.replace(MARK, (mark) => {
        const [secrets = [mark], count = 0] = [this.hidden.get(mark), counts.get(mark)];
        counts.set(mark, count + 1);
        // One mark may stand for several forms of a secret.
        const isInOrder = marks.filter((each) => each === mark).length === secrets.length;
        return secrets[isInOrder ? count : 0] ?? mark;
      });
    });
  }
}

function hide(text: string, finder: SecretFinder, onHide?: (mark: string, secret: string) => void): string {
  if (text.length < SHORTEST_SECRET) return text;
  let [hidden, from] = ['', 0];
  for (const { start, end, name } of finder.find(text)) {
    const mark = `[redacted ${name}]`;
    onHide?.(mark, text.slice(start, end));
    hidden += text.slice(from, start) + mark;
    from = end;
  }
  return from === 0 ? text : hidden + text.slice(from);
}

/** Copies only what changes. */
function mapTexts<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value) as Value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapTexts(item, change));
    return items.every((item, at) => item === value[at]) ? value : (items as Value);
  }
  let isChanged = false;
  const entries = Object.entries(value).map(([key, item]) => {
    const entry = [change(key), mapTexts(item, change)];
    isChanged ||= entry[0] !== key || entry[1] !== item;
    return entry;
  });
  return isChanged ? Object.fromEntries(entries) : value;
}
