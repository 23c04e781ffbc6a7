// Cuts a reply into the stretches that may be code: those in fences, or those between its sentences.

import { isProse, type Language, measureIndent, removeIndent, scanLine } from './lines.js';

export interface Block {
  /** The word after its opening fence, in lower case. */
  tag: string;
  lines: string[];
}

interface Fence extends Block {
  mark: string;
  indent: number;
}

const OPENING = /^([ \t]*(?:[-*+] +|\d+[.)] +)?)(`{3,}(?=[^`]*$)|~{3,})[ \t{.]*([\w+#-]*)/;
const OPENING_AFTER_PROSE = /^[^`]*[:.!] *(`{3,})([\w+#-]*)$/;

export function findFencedBlocks(lines: string[]): Block[] {
  const { blocks, endsInString } = readFences(lines, true);
  // Broken code may never close its string, which then must not hide the fences after it.
  return endsInString ? readFences(lines, false).blocks : blocks;
}

/** Only a line at the margin can be a sentence, so code with no prose around it stays in one piece. */
export function findBareBlocks(texts: string[], language: Language): Block[] {
  const blocks: Block[] = [];
  let lines: string[] = [];
  let closer = '';
  for (const text of texts) {
    const line = scanLine(text, closer, language);
    const isHeading = language === 'node' && !line.isInside && /^#+ /.test(text);
    if (isHeading || (measureIndent(text) === 0 && isProse(line))) {
      if (lines.length > 0) blocks.push({ tag: '', lines });
      lines = [];
    } else {
      lines.push(text);
      closer = line.closer;
    }
  }
  return [...blocks, { tag: '', lines }];
}

/** A fence within one of Python's long strings is a part of the code. JavaScript's strings have to escape theirs. */
function readFences(lines: string[], heedsStrings: boolean): { blocks: Block[]; endsInString: boolean } {
  const blocks: Block[] = [];
  let fence: Fence | undefined;
  let closer = '';
  for (const text of lines) {
    const line = scanLine(text, closer, 'python');
    if (!fence) {
      fence = line.isInside ? undefined : readOpening(text.trimEnd());
      if (fence) blocks.push(fence);
      if (heedsStrings) closer = fence || isProse(line) ? '' : line.closer;
      continue;
    }
    const last = line.isInside ? undefined : readClosing(text.trimEnd(), line.bare, fence);
    if (last !== '') fence.lines.push(removeIndent(last ?? text, fence.indent));
    if (last !== undefined) fence = undefined;
    if (heedsStrings) closer = fence ? line.closer : '';
  }
  return { blocks, endsInString: closer !== '' };
}

function readOpening(text: string): Fence | undefined {
  const [, before = '', mark, tag = ''] = OPENING.exec(text) ?? [];
  if (mark) return { mark, indent: before.length, tag: tag.toLowerCase(), lines: [] };
  const [, lateMark, lateTag = ''] = OPENING_AFTER_PROSE.exec(text) ?? [];
  if (!lateMark || /^\s|^#|^\/\//.test(text)) return undefined;
  return { mark: lateMark, indent: 0, tag: lateTag.toLowerCase(), lines: [] };
}

/** If this line closes the fence, the code that stands before that in the line. */
function readClosing(text: string, bare: string, { mark, indent }: Fence): string | undefined {
  const start = text.indexOf(mark);
  if (start < 0 || !/^(?:`+|~+)$/.test(text.slice(start))) return undefined;
  const before = text.slice(0, start);
  if (before.trim() === '') return start < indent + 4 ? '' : undefined;
  return bare.endsWith(mark) && !/^\s*(?:\*|\/\/)/.test(before) ? before : undefined;
}
