import { createContext, type JSX } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { Json } from '../../../base/json.js';
import { type FileRef, listFiles } from '../../../journal/files/file-ref.js';
import { readable } from '../../../records/readable.js';
import { Files } from './files.js';
import { useKept } from './place.js';

/** What is being searched for. */
export const Sought = createContext<RegExp | undefined>(undefined);

const SHOWN_CHARACTERS = 3000;
const MOST_MARKS = 1000;

/** A text in which what is sought stands out. */
export function Marked({ text }: { text: string }): JSX.Element {
  const sought = useContext(Sought);
  const pieces = sought ? text.split(new RegExp(`(${sought.source})`, sought.flags), 2 * MOST_MARKS + 1) : [];
  return (
    <>
      {pieces.map((piece, at) => (at % 2 === 1 ? <mark key={at}>{piece}</mark> : piece))}
      {text.slice(pieces.join('').length)}
    </>
  );
}

type PassageProps = { label?: string; value: Json | undefined; kind?: string; files?: FileRef[] };

/** A text from a person or a model, under a label. A long one opens on request. */
export function Passage({ label, value, kind = '', files = listFiles(value) }: PassageProps): JSX.Element {
  const sought = useContext(Sought);
  const text = useMemo(() => readable(value), [value]);
  const [isWhole, setWhole] = useKept(`${label} ${text.length}`, false);
  // The pattern is longer than what it finds, so this covers a match that the cut would split.
  const isCut =
    !isWhole &&
    text.length > SHOWN_CHARACTERS &&
    !sought?.test(text.slice(Math.max(0, SHOWN_CHARACTERS - sought.source.length)));
  return (
    <div class={`passage ${kind}`}>
      {label && <div class="label">{label}</div>}
      <Files files={files} />
      <div class={kind === 'code' ? 'text code' : 'text'} dir="auto">
        {text === '' && <i class="muted">nothing</i>}
        <Marked text={isCut ? text.slice(0, SHOWN_CHARACTERS) : text} />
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
              <Marked text={line} />
            </div>
          ))}
      </div>
    </div>
  );
}
