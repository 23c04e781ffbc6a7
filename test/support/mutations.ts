import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

export const pick = (items, random) => items[Math.floor(random() * items.length)];

const ODD_WORDS = [
  '(',
  ')',
  '()',
  '(())',
  '"',
  '""',
  '\\',
  ';',
  '$',
  '$x',
  '0',
  '-1',
  '0.5',
  '1e999',
  '1e15',
  '99999999999999999999',
  'true',
  'null',
  '__proto__',
  'constructor',
  'toString',
  '"__proto__"',
  '“',
  '\uFEFF',
  '\u2028',
  '\ud800',
  'é'.repeat(70),
  '"."',
  '"/"',
  '"../x.mjs"',
  '"(("',
  '"{{"',
  '"{% for a in (1..1e9) %}x{% endfor %}"',
  '"{{ from[draft] | first: }}"',
  '"{{ all.__proto__ }}"',
  '"function:"',
  '"openai:"',
  '"a\\0"',
];

/** A few edits to the words and lists of a text, with words from the other texts and odd ones. */
export function mutatedText(texts, random) {
  const wordsOf = (text) => text.replace(/^\s*;.*/gm, '').match(/"(?:[^"\\]|\\.)*"|[()]|[^\s()"]+/g);
  const listAt = (words, start) => {
    let [end, depth] = [start, 0];
    do depth += { '(': 1, ')': -1 }[words[end++]] ?? 0;
    while (depth > 0 && end < words.length);
    return words.slice(start, end);
  };
  const words = wordsOf(pick(texts, random));
  for (let edits = 1 + Math.floor(random() ** 2 * 4); edits > 0; edits--) {
    const [at, other] = [Math.floor(random() * words.length), wordsOf(pick(texts, random))];
    const [own, foreign] = [listAt(words, at), listAt(other, Math.floor(random() * other.length))];
    words.splice(
      at,
      own.length,
      ...pick(
        [
          [],
          [...own, ...own],
          foreign,
          [...foreign, ...own],
          [pick(ODD_WORDS, random)],
          [pick(words, random)],
          ['(', ...own, ')'],
        ],
        random,
      ),
    );
  }
  return words.join(' ');
}

const SIGNS = [
  ...'{}[]"\',:;\\\n\r\t$^_*#-.eE%/()',
  '```',
  '\\boxed{',
  '\\frac{',
  'Answer: ',
  '1e999',
  '9'.repeat(30),
  '\ud800',
  '\0',
  '__proto__',
  'null',
];

/** A few cuts, repeats and strange pieces, at any character. */
export function garbled(text, random) {
  let result = text;
  for (let edits = 1 + Math.floor(random() * 3); edits > 0; edits--) {
    const at = Math.floor(random() * result.length);
    result =
      result.slice(0, at) +
      pick([pick(SIGNS, random), result.slice(at, at + 9), ''], random) +
      result.slice(at + pick([0, 0, 1, 5], random));
  }
  return result;
}

/** Cut off, or with a bit flipped, or with a stretch zeroed, dropped or repeated. */
export function damagedBytes(bytes, random) {
  const at = Math.floor(random() * bytes.length);
  const end = at + pick([1, 8, 512], random);
  const [before, stretch, after] = [bytes.subarray(0, at), bytes.subarray(at, end), bytes.subarray(end)];
  const flipped = Buffer.from(stretch).fill(
    stretch[0] ^ (1 << Math.floor(random() * 8)),
    0,
    Math.min(1, stretch.length),
  );
  const rests = [[], [flipped, after], [Buffer.alloc(stretch.length), after], [after], [stretch, stretch, after]];
  return Buffer.concat([before, ...pick(rests, random)]);
}

/** With one line garbled, dropped, repeated or moved. */
export function mutatedLines(text, random) {
  const lines = text.split(/(?<=\n)/);
  const place = () => Math.floor(random() * lines.length);
  const [at, kind] = [place(), random()];
  if (kind < 0.55) lines[at] = garbled(lines[at], random);
  else if (kind < 0.7) lines.splice(at, 1);
  else lines.splice(place(), 0, ...(kind < 0.85 ? [lines[at]] : lines.splice(at, 1)));
  return lines.join('');
}

/** Removes a file or a folder, and may leave something of another kind in its place. */
export function displace(path, random) {
  rmSync(path, { recursive: true, force: true });
  pick(
    [
      () => {},
      () => writeFileSync(path, ''),
      () => mkdirSync(path),
      () => symlinkSync('gone', path),
      () => symlinkSync(basename(path), path),
    ],
    random,
  )();
}

const ODD_VALUES = [
  null,
  true,
  0,
  -1,
  0.5,
  1e15,
  '',
  'x',
  '__proto__',
  '../..',
  [],
  [[]],
  [null],
  {},
  { text: 1 },
  undefined,
];

/** Replaces one value somewhere inside, or removes it. */
export function mutateValue(root, random) {
  let [parent, key] = [root, pick(Object.keys(root), random)];
  while (Object.keys(typeof parent[key] === 'object' ? (parent[key] ?? {}) : {}).length > 0 && random() < 0.8) {
    [parent, key] = [parent[key], pick(Object.keys(parent[key]), random)];
  }
  parent[key] = structuredClone(pick(ODD_VALUES, random));
}

function canonical(value) {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

/** A journal of these events, chained as docs/journal.md says, so that only their content can be wrong. */
export function chained(events) {
  let hash = '';
  return events
    .map(({ seq: _, hash: __, ...fields }, at) => {
      const event = JSON.parse(JSON.stringify(fields));
      hash = createHash('sha256')
        .update(hash + (at + 1) + canonical(event))
        .digest('hex');
      return `${JSON.stringify({ seq: at + 1, ...event, hash })}\n`;
    })
    .join('');
}

/** Events with one changed, dropped, repeated or moved. */
export function mutatedEvents(original, random) {
  const events = structuredClone(original);
  const place = () => Math.floor(random() * events.length);
  const kind = random();
  if (kind < 0.8) mutateValue(events[kind < 0.2 ? 0 : place()], random);
  else if (kind < 0.87) events.splice(place(), 1);
  else events.splice(place(), 0, ...(kind < 0.93 ? [events[place()]] : events.splice(place(), 1)));
  return events;
}
