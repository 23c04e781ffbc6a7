import sExpression from 's-expression';
import { MEGABYTE } from '../base/files.js';
import type { Diagnostics } from './diagnostics.js';
import { type Document, type Form, keyword } from './form.js';
import { latexInString } from './latex-escapes.js';

export const MAX_PLAN_MEGABYTES = 4;
const MAX_NESTING = 64;
/** A file cannot hold the last two as they are. They are not `\r` and `\0`, which stay as written for patterns and LaTeX. */
export const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '"': '"', '\\': '\\', 'u{d}': '\r', 'u{0}': '\0' };

const MIX_UPS = new Map([
  ['experiment', 'This is an experiment, not a plan. Run it with "sim-agent sweep".'],
  ['system', 'This is a plan, not an experiment. Run it with "sim-agent run", or name it in a (variant …).'],
]);

export function isExperiment({ text }: Document): boolean {
  return /^\(\s*experiment\b/i.test(text.replace(/;.*/g, '').trimStart());
}

/** Reads a document that holds one list, such as `(system …)`, and returns that list. */
export function parse(document: Document, head: string, diagnostics: Diagnostics): Form {
  return new LocatingParser(document, diagnostics).only(head);
}

/** Reads forms that stand alone, such as options from a flag, as the items of a list with no head. */
export function parseForms({ file, text }: Document, diagnostics: Diagnostics): Form {
  const root = parse({ file, text: `(system ${text})` }, 'system', diagnostics);
  return { ...root, items: root.items.slice(1) };
}

/** Adds comments, positions, a nesting limit and this language's strings to the package's parser. */
class LocatingParser extends sExpression.Parser {
  private readonly open: { offset: number; column: number }[] = [];
  private lineStart = 0;
  // A missing quote or parenthesis shows only much later. These are the first places that look like its cause.
  private suspectString: number | undefined;
  private suspectList: number | undefined;

  constructor(
    private readonly document: Document,
    private readonly diagnostics: Diagnostics,
  ) {
    super(document.text);
  }

  only(head: string): Form {
    if (Buffer.byteLength(this.document.text) > MAX_PLAN_MEGABYTES * MEGABYTE) {
      this.fail(0, `This is larger than the limit of ${MAX_PLAN_MEGABYTES} MB. Move long text into the input.`);
    }
    const nul = this.document.text.indexOf('\0');
    if (nul >= 0) this.fail(nul, 'This is not UTF-8 text: it has a zero byte. Save it as UTF-8.');
    const form = this.expr();
    if (form === '' && this.peek() === '') this.fail(0, `This file is empty. Start it with (${head} …).`);
    const found = form === '' ? '' : keyword(form.items[0]?.text ?? '');
    const mixUp = found !== head && MIX_UPS.get(found);
    if (form !== '' && mixUp) this.fail(form.offset, mixUp);
    if (form === '' || found !== head) {
      this.fail(
        form === '' ? this._pos : form.offset,
        `This file must start with (${head} …). Comments start with ";".`,
      );
    }
    this.skipBlanks();
    if (this.peek() === ')') this.fail(this._pos, 'This ")" closes nothing. Remove it, or one before it.');
    if (this.peek() !== '')
      this.fail(this._pos, `This stands after the end of (${head} …). Is there a ")" too many above?`);
    return form;
  }

  protected override expr(): Form | '' {
    this.skipBlanks();
    const offset = this._pos;
    const next = this.peek();
    if (next === '' || next === ')') return '';
    if (next === '(') return this.form('list', offset, '', this.nested(offset));
    if (next === '"') return this.form('string', offset, this.string());
    if ('“”„‘’«'.includes(next)) {
      this.diagnostics.error({ document: this.document, offset }, 'These are curly quotes. Type straight ones: "…".');
      return this.form('string', offset, this.match(/.[^“”‘’»"\n]*[“”‘’»"]?/y).slice(1, -1));
    }
    return this.form('symbol', offset, this.match(/[^\s()";]+/y));
  }

  protected override string(): string {
    const offset = this._pos;
    this.consume();
    for (this.match(/[^"\\]*/y); this.peek() === '\\'; this.match(/[^"\\]*/y)) this.match(/\\.?/sy);
    const raw = this.document.text.slice(offset + 1, this._pos);
    if (this.consume() === '') this.failOnString(offset, raw);
    if (/[^\s();]/.test(this.peek()) || (raw.includes('\n') && /\([\w-]+ $/.test(raw.slice(-40)))) {
      this.suspectString ??= offset;
    }
    const latex = latexInString(raw);
    if (latex) this.diagnostics.warn({ document: this.document, offset: offset + 1 + latex.offset }, latex.message);
    return dedent(raw).replace(/\\([nt"\\]|u\{[d0]\})/g, (_, character: string) => ESCAPES[character] ?? character);
  }

  private nested(offset: number): Form[] {
    if (this.open.length === MAX_NESTING) {
      this.fail(offset, `Lists nest deeper than the limit of ${MAX_NESTING}. Close some with ")".`);
    }
    const column = offset - this.lineStart;
    const parent = this.open.at(-1);
    if (parent && column <= parent.column) this.suspectList ??= parent.offset;
    this.open.push({ offset, column });
    const items = this.list();
    this.open.pop();
    if (items instanceof Error) this.fail(this.suspectList ?? offset, 'This list is never closed. Add its ")".');
    return items as Form[];
  }

  private failOnString(offset: number, raw: string): never {
    const cure = /[“”]/.test(raw)
      ? 'End it with a straight quote ("), not with curly quotes.'
      : 'Add its closing quote.';
    this.fail(offset, `This string is never closed. ${cure}`);
  }

  private fail(offset: number, message: string): never {
    if (this.suspectString === undefined) this.diagnostics.error({ document: this.document, offset }, message);
    else {
      const cure = 'Add its closing quote, and write a quote inside it as \\".';
      this.diagnostics.error(
        { document: this.document, offset: this.suspectString },
        `This string is never closed. ${cure}`,
      );
    }
    throw this.diagnostics.toError();
  }

  private skipBlanks(): void {
    for (let blank = this.match(/\s+|;.*/y); blank !== ''; blank = this.match(/\s+|;.*/y)) {
      if (blank.includes('\n')) this.lineStart = this._pos - blank.length + blank.lastIndexOf('\n') + 1;
    }
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this._pos;
    const text = pattern.exec(this.document.text)?.[0] ?? '';
    this._pos += text.length;
    return text;
  }

  private form(kind: Form['kind'], offset: number, text: string, items: Form[] = []): Form {
    return { kind, text, items, document: this.document, offset, end: this._pos };
  }
}

/** Removes the indentation that a string's continuation lines share, and the unseen spaces at the ends of lines. */
function dedent(raw: string): string {
  const [first, ...rest] = raw
    .split('\n')
    .map((line, index, lines) => (index < lines.length - 1 ? line.trimEnd() : line));
  let shared = Number.POSITIVE_INFINITY;
  for (const line of rest) if (line.trim() !== '') shared = Math.min(shared, line.search(/[^ \t]/));
  return [first, ...rest.map((line) => line.slice(shared))].join('\n');
}
