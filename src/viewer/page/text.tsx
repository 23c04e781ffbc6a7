import { createContext, type JSX } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import type { Json } from '../../base/json.js';
import { escapePattern } from '../../base/text.js';
import { type FileRef, listFiles } from '../../journal/files/file-ref.js';
import { readable } from '../../records/readable.js';
import { Files } from './files.js';

/** What is being searched for, in lower case. */
export const Sought = createContext('');

const SHOWN_CHARACTERS = 3000;

/** A text from a person or a model, under a label. A long one opens on request. */
export function Passage({
  label,
  value,
  kind = '',
  files = listFiles(value),
}: {
  label?: string;
  value: Json | undefined;
  kind?: string;
  files?: FileRef[];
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
  const pieces = sought ? shown.split(new RegExp(`(${escapePattern(sought)})`, 'i'), 2001) : [];
  const rest = shown.slice(pieces.join('').length);
  return (
    <div class={`passage ${kind}`}>
      {label && <div class="label">{label}</div>}
      <Files files={files} />
      <div class={kind === 'code' ? 'text code' : 'text'} dir="auto">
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
