import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { oneLine } from '../base/text.js';
import type { Row } from '../records/rows/row.js';

const RUN_WORDS = 8;
/** A shorter text counts as a run if it is copied whole. */
const LEAST_RUN_WORDS = 4;
const LEAST_ANSWER_CHARACTERS = 3;

/** Tells when a rewrite has learnt feedback rows by heart. What several rows share is no one row's, and may be used. */
export class CopyCheck {
  /** The row that has each run of words or answer, or null if several have. */
  private readonly runs = new Map<string, Row | null>();
  private readonly answers = new Map<string, Row | null>();

  constructor(rows: Row[]) {
    for (const row of rows) {
      const note = (owners: Map<string, Row | null>, key: string): unknown =>
        owners.set(key, owners.has(key) && owners.get(key) !== row ? null : row);
      for (const words of textsIn([row.input, row.gold]).map(wordsOf))
        if (words.length >= LEAST_RUN_WORDS)
          for (const run of runsOf(words, Math.min(RUN_WORDS, words.length))) note(this.runs, run);
      for (const answer of textsIn(row.gold).map((text) => wordsOf(text).join(' ')))
        if (answer.length >= LEAST_ANSWER_CHARACTERS && !/^(yes|true|false)$/.test(answer)) note(this.answers, answer);
    }
  }

  /** `shown` has the rows that the proposer saw. A short answer of any other may be there by chance. */
  problemWith(before: string, after: string, shown: Row[]): string | undefined {
    const [old, now] = [before, after].map((text) => ` ${wordsOf(text).join(' ')} `) as [string, string];
    const isAdded = (phrase: string): boolean => now.includes(` ${phrase} `) && !old.includes(` ${phrase} `);
    for (let length = RUN_WORDS; length >= LEAST_RUN_WORDS; length--) {
      const run = runsOf(wordsOf(after), length).find((each) => this.runs.get(each) && isAdded(each));
      if (run) return `it copies "${oneLine(run, 80)}" from the row ${this.runs.get(run)?.id}`;
    }
    const [answer, row] =
      [...this.answers].find(([text, owner]) => owner && shown.includes(owner) && isAdded(text)) ?? [];
    return answer && `it copies the answer "${oneLine(answer, 80)}" of the row ${row?.id}`;
  }
}

function textsIn(value: Json): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [asText(value)];
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function runsOf(words: string[], length: number): string[] {
  return Array.from({ length: Math.max(0, words.length - length + 1) }, (_, at) =>
    words.slice(at, at + length).join(' '),
  );
}
