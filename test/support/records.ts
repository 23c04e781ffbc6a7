// Reads and edits records as docs/journal.md describes them, with none of the product's code.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

const parseWhole = (text) =>
  text
    .split('\n')
    .filter((line) => /"hash":"\w{64}"}$/.test(line))
    .map((line) => JSON.parse(line));

export const wholeEvents = (journal) => parseWhole(readFileSync(join(journal, 'events.jsonl'), 'utf8'));

/** The events of all of a sweep's trials, each with its `trial`. */
export function storedEvents(sweep) {
  const folder = join(sweep, 'trials');
  const open = existsSync(folder) && readdirSync(folder).find((name) => name.startsWith('open-'));
  const closed = existsSync(join(folder, 'closed.jsonl.gz'))
    ? readFileSync(join(folder, 'closed.jsonl.gz'))
    : Buffer.alloc(0);
  const counted = closed.subarray(0, open ? Number(/\d+/.exec(open)) : undefined);
  return parseWhole(`${counted.length > 0 ? gunzipSync(counted) : ''}${open ? readFileSync(join(folder, open)) : ''}`);
}

/** Rewrites the closed file of a sweep's store, and drops its index. */
export function editStore(sweep, edit) {
  const file = join(sweep, 'trials/closed.jsonl.gz');
  writeFileSync(file, gzipSync(edit(gunzipSync(readFileSync(file)).toString())));
  rmSync(join(sweep, 'trials/index.json'), { force: true });
}

/** The calls and the cost of these events. */
export function sumOver(events) {
  const paid = events.filter(({ type, usage }) => usage && (type === 'outcome' || type === 'unused'));
  const costUsd = Number(paid.reduce((sum, { usage }) => sum + usage.costUsd, 0).toFixed(9));
  return { calls: paid.filter(({ type }) => type === 'outcome').length, costUsd };
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile())
    .sort();

/** What a page shows before anything is unpacked. */
export const openingOf = (html) => JSON.parse(/id="opening">(.*?)<\/script>/s.exec(html)[1]);

const sorted = (value) =>
  Array.isArray(value)
    ? value.map(sorted)
    : value && typeof value === 'object'
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, sorted(value[key])]),
        )
      : value;

/** Writes events with a chain that holds, as the docs describe it. */
export function forge(journal, events) {
  let previous = '';
  const lines = events.map(({ seq: _, hash: __, ...event }, index) => {
    previous = createHash('sha256')
      .update(previous + (index + 1) + JSON.stringify(sorted(event)))
      .digest('hex');
    return `${JSON.stringify({ ...event, hash: previous, seq: index + 1 })}\n`;
  });
  writeFileSync(join(journal, 'events.jsonl'), lines.join(''));
  // A forger would leave no view that gives the edit away.
  for (const name of ['journal.log', 'agents', 'result.json', 'report.json'])
    rmSync(join(journal, name), { recursive: true, force: true });
}

/** The README's study as format 2 recorded it, from the project's root. */
export const FIRST_STUDY = 'test/fixtures/stored/format-2-first-study/journal/sweep';
