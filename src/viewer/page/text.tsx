import { diffWords } from 'diff';
import { createContext, type JSX } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import type { Json } from '../../base/json.js';
import { asText } from '../../base/json.js';

/** What is being searched for, in lower case. */
export const Sought = createContext('');

const SHOWN_CHARACTERS = 3000;
const MAX_DIFF_MS = 500;

export function readable(value: Json | undefined): string {
  return typeof value === 'object' && value !== null ? JSON.stringify(value, null, 2) : asText(value);
}

/** A text from a person or a model, under a label. A long one opens on request. */
export function Passage({
  label,
  value,
  kind = '',
}: {
  label?: string;
  value: Json | undefined;
  kind?: string;
}): JSX.Element {
  const sought = useContext(Sought);
  const [isWhole, setWhole] = useState(false);
  const text = useMemo(() => readable(value), [value]);
  const isCut =
    !isWhole &&
    text.length > SHOWN_CHARACTERS &&
    !(
      sought &&
      text
        .slice(SHOWN_CHARACTERS - sought.length)
        .toLowerCase()
        .includes(sought)
    );
  const shown = isCut ? text.slice(0, SHOWN_CHARACTERS) : text;
  const pieces = sought ? shown.split(new RegExp(`(${sought.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i'), 2001) : [];
  const rest = shown.slice(pieces.join('').length);
  return (
    <div class={`passage ${kind}`}>
      {label && <div class="label">{label}</div>}
      <div class={typeof value === 'string' && kind !== 'code' ? 'text' : 'text code'} dir="auto">
        {text === '' && <i class="muted">nothing</i>}
        {pieces.map((piece, at) => (at % 2 === 1 ? <mark key={at}>{piece}</mark> : piece))}
        {rest}
      </div>
      {isCut && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString('en')} characters
        </button>
      )}
    </div>
  );
}

export function WordDiff({ label, before, after }: { label: string; before: Json; after: Json }): JSX.Element {
  const changes = useMemo(
    () => diffWords(readable(before), readable(after), { timeout: MAX_DIFF_MS }),
    [before, after],
  );
  return (
    <div class="passage diff">
      <div class="label">
        {label} (<del>removed</del>, <ins>added</ins>)
      </div>
      <div class="text" dir="auto">
        {changes?.length === 1 && !changes[0]?.added && !changes[0]?.removed ? (
          <i class="muted">no word changed</i>
        ) : (
          (changes?.map(({ value, added, removed }, at) =>
            added ? <ins key={at}>{value}</ins> : removed ? <del key={at}>{value}</del> : value,
          ) ?? <i class="muted">too different to compare</i>)
        )}
      </div>
    </div>
  );
}

/** Lines that start with their own + or -. */
export function Patch({ text }: { text: string }): JSX.Element {
  return (
    <div class="passage">
      <div class="text code">
        {text
          .trimEnd()
          .split('\n')
          .map((line, at) => (
            <div key={at} class={line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : ''}>
              {line}
            </div>
          ))}
      </div>
    </div>
  );
}
