import { diffArrays } from 'diff';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Json } from '../../../base/json.js';
import { readable } from '../../../records/readable.js';

const MAX_DIFF_MS = 400;
/** A word in any script, a run of spaces, or one sign. Scripts with no spaces go by the character. */
const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}_\u200c\u200d]+|[ \t]+|./gsu;
const LINES = /[^\n]*\n|[^\n]+/g;
/** Of a longer stretch that is unchanged, only the ends are shown. */
const CONTEXT_CHARACTERS = 400;

/** By word, or by line where that would take too long. */
export function WordDiff({ label, before, after }: { label: string; before: Json; after: Json }): JSX.Element {
  const changes = useMemo(() => {
    const [old, now] = [readable(before), readable(after)];
    const by = (unit: RegExp): { value: string[]; added: boolean; removed: boolean }[] | undefined =>
      diffArrays<string>(old.match(unit) ?? [], now.match(unit) ?? [], { timeout: MAX_DIFF_MS });
    return old === now ? [] : (by(WORDS) ?? by(LINES));
  }, [before, after]);
  return (
    <div class="passage diff">
      <div class="label">
        {label} (<del>removed</del>, <ins>added</ins>)
      </div>
      <div class="text" dir="auto">
        {!changes && <i class="muted">too different to compare</i>}
        {changes?.length === 0 && <i class="muted">nothing changed</i>}
        {changes?.map(({ value, added, removed }, at) => {
          const text = value.join('');
          if (added) return <ins key={at}>{visible(text)}</ins>;
          return removed ? <del key={at}>{visible(text)}</del> : shortened(text);
        })}
      </div>
    </div>
  );
}

function visible(text: string): string {
  return text.trim() === '' ? text.replaceAll(' ', '·').replaceAll('\t', '→').replaceAll('\n', '↵\n') : text;
}

function shortened(text: string): string {
  return text.length > 3 * CONTEXT_CHARACTERS
    ? `${text.slice(0, CONTEXT_CHARACTERS)}\n[…]\n${text.slice(-CONTEXT_CHARACTERS)}`
    : text;
}
