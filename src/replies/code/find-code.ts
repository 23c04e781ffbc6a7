// Chooses, among the blocks of a reply, those that make up its solution.

import { type Block, findBareBlocks, findFencedBlocks } from './blocks.js';
import { guessLanguage, isProse, type Language, type Line, measureIndent, removeIndent, scanLines } from './lines.js';
import { listFunctions, listUsedNames, type Statement, splitStatements } from './statements.js';

/** Stands in for the filter `code` during one rendering. */
export type CodeFinder = (reply: string, language?: string) => string;

/** A block that holds code. */
interface Piece {
  lines: Line[];
  statements: Statement[];
  /** The functions and classes that it defines. */
  functions: string[];
  /** Whether it is the indented inside of a function. */
  isBody: boolean;
}

const TAGS: Record<Language, RegExp> = {
  python: /^(?:python|py)[\d.]*$/,
  node: /^(?:[cm]?js|javascript|node(?:js)?)$/,
};
const NOT_CODE =
  /^(?:text|txt|plain(?:text)?|output|console|sh|bash|zsh|shell|cmd|powershell|pycon|json|diff|markdown|md)$/;
const EXAMPLE_NAME = /^_?(?:main$|test|Test|demo|example|run_?[tT]ests?$)|Test(?:s|Case)?$/;

/** The language that a name like `py` or `js` stands for. */
function findLanguage(tag: string): Language | undefined {
  return TAGS.python.test(tag) ? 'python' : TAGS.node.test(tag) ? 'node' : undefined;
}

/** The code in a reply, or the reply itself if it has none. `wanted` is a language, as a fence would name it. */
export function findCode(reply: string, wanted?: string): string {
  const lines = reply.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const inline = /^(`+)(?:(?:python3?|py|js|javascript) )?([^`\n]+)\1$/.exec(reply.trim())?.[2];
  if (inline) return inline.trim();
  const fenced = findFencedBlocks(lines);
  const tag = wanted ?? fenced.find((block) => block.tag !== '' && !NOT_CODE.test(block.tag))?.tag ?? '';
  const language = findLanguage(tag);
  if (tag !== '' && !language) {
    const block = fenced.findLast((each) => each.tag === tag) ?? fenced.findLast((each) => each.tag === '');
    return joinLines(block?.lines ?? lines);
  }
  const syntax = language ?? guessLanguage(reply);
  const inFences = readPieces(
    fenced.filter((block) => block.tag === '' || findLanguage(block.tag) === syntax),
    syntax,
  );
  if (inFences.some(isSolution)) return assemble(inFences);
  // The fences may hold only an example or its output, and the solution stand outside them.
  const bare = readPieces(findBareBlocks(lines, syntax), syntax);
  const pieces = bare.some(isSolution) || inFences.length === 0 ? bare : inFences;
  return pieces.length > 0 ? assemble(pieces) : joinLines(fenced[0]?.lines ?? lines);
}

function isSolution({ functions, isBody }: Piece): boolean {
  return isBody || functions.length > 0;
}

function readPieces(blocks: Block[], language: Language): Piece[] {
  return blocks.flatMap((block) => {
    const lines = scanLines(block.lines, language);
    const code = lines.filter(({ bare, isInside }) => bare !== '' && !isInside);
    const [first] = code;
    if (!first || first.bare.startsWith('>>>') || (block.tag === '' && isProse(first))) return [];
    // An explanation may quote a function's first line.
    if (code.length === 1 && /[:{]$/.test(first.bare)) return [];
    const indent = measureIndent(first.text);
    if (indent === 0) return describe(lines, false);
    const unindented = block.lines.map((text) => removeIndent(text, indent));
    const whole = describe(scanLines(unindented, language), false);
    return whole.functions.length > 0 && !whole.statements.some(returnsValue) ? whole : describe(lines, true);
  });
}

function describe(lines: Line[], isBody: boolean): Piece {
  const statements = splitStatements(lines);
  return { lines, statements, functions: listFunctions(statements), isBody };
}

/** Tells a body that has a function in it from a function that is merely indented. */
function returnsValue({ kind, lines }: Statement): boolean {
  return kind === 'other' && lines.some(({ bare }) => /\b(?:return|yield)\b/.test(bare));
}

function assemble(pieces: Piece[]): string {
  const defining = pieces.filter(({ functions, isBody }) => !isBody && functions.length > 0);
  const ofSubstance = defining.filter(({ functions }) => !functions.every((name) => EXAMPLE_NAME.test(name)));
  const body = chooseBody(pieces, ofSubstance);
  const solutions = new Set(body || ofSubstance.length > 0 ? ofSubstance : findFirstAndCorrections(defining));
  if (!body && solutions.size === 0) return printLines(findLongest(pieces).lines);

  const lastDefiner = new Map([...solutions].flatMap((piece) => piece.functions.map((name) => [name, piece] as const)));
  const isReplaced = (name: string, piece: Piece): boolean => (lastDefiner.get(name) ?? piece) !== piece;
  const standing = new Set([...solutions].filter((piece) => !piece.functions.some((name) => isReplaced(name, piece))));
  const kept = new Set([...standing, ...(body ? [body] : [])].flatMap(({ statements }) => statements));
  const declared = new Set([...kept].flatMap(({ names }) => names));
  const used = listUsedNames([...kept]);
  const lastPlace = pieces.findLastIndex((piece) => piece === body || solutions.has(piece));
  // From the other blocks comes only what the solution needs. Going backwards finds what that needs in turn.
  for (const [at, piece] of [...pieces.entries()].reverse()) {
    if (piece.isBody || standing.has(piece)) continue;
    for (const statement of piece.statements.toReversed()) {
      const { kind, names } = statement;
      const isNeeded =
        (kind === 'function' && solutions.has(piece) && names.every((name) => !declared.has(name))) ||
        (kind === 'import' && names.length === 0 && at < lastPlace) ||
        names.some((name) => used.has(name) && !declared.has(name));
      if (!isNeeded || isExample(statement, lastDefiner)) continue;
      kept.add(statement);
      for (const name of names) declared.add(name);
      for (const name of listUsedNames([statement])) used.add(name);
    }
  }
  // A body has to follow its function's first line at once.
  const ordered = body ? [body, ...pieces.filter((piece) => piece !== body)] : pieces;
  const parts = ordered.map(({ statements }) => statements.flatMap((each) => (kept.has(each) ? each.lines : [])));
  return parts.map(printLines).filter(Boolean).join('\n\n');
}

/** A solution may have a name like an example's, as `test_duplicate` has. */
function findFirstAndCorrections(defining: Piece[]): Piece[] {
  const first = new Set(defining[0]?.functions);
  return defining.filter(({ functions }) => functions.some((name) => first.has(name)));
}

/** The last body that is more than a quotation. Beside whole functions, it counts only if they are its helpers. */
function chooseBody(pieces: Piece[], defining: Piece[]): Piece | undefined {
  const seen = new Set<string>();
  let body: Piece | undefined;
  let longest = 0;
  for (const piece of pieces) {
    const texts = piece.lines.map(({ text }) => text.trim()).filter(Boolean);
    const isQuotation = 2 * texts.length <= longest && texts.every((text) => seen.has(text));
    if (piece.isBody && !isQuotation) body = piece;
    longest = Math.max(longest, texts.length);
    for (const text of texts) seen.add(text);
  }
  if (!body || defining.length === 0) return body;
  const used = listUsedNames(body.statements);
  return defining.every(({ functions }) => functions.some((name) => used.has(name))) ? body : undefined;
}

/** Whether it calls the solution, or imports it from a file that the reply imagines. */
function isExample(statement: Statement, functions: Map<string, Piece>): boolean {
  if (statement.kind === 'function') return false;
  return [...listUsedNames([statement])].some((name) => functions.has(name) || /^(?:input|stdin|argv)$/.test(name));
}

function findLongest(pieces: Piece[]): Piece {
  return pieces.reduce((longest, piece) => (piece.lines.length > longest.lines.length ? piece : longest));
}

function printLines(lines: Line[]): string {
  return joinLines(lines.map(({ text }) => text));
}

/** Drops the blank lines around them, and keeps the first line's indentation. */
function joinLines(lines: string[]): string {
  const start = lines.findIndex((text) => text.trim() !== '');
  return start < 0 ? '' : lines.slice(start).join('\n').trimEnd();
}
