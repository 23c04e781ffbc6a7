import { SimAgentError } from '../base/errors.js';
import { clip, oneLine } from '../base/text.js';
import { quoted } from './print.js';

/** The text of a plan or an experiment, or a part of one. Unlike a string, it nests in `sexpr` as it is. */
export class Sexpr {
  readonly #text: string;

  /** @internal */
  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }
}

type SexprValue = string | number | boolean | Sexpr | readonly SexprValue[];

/** Builds a plan's text. A string that is put in is always one quoted string, whatever it holds. */
export function sexpr(template: TemplateStringsArray, ...values: SexprValue[]): Sexpr {
  if (!Array.isArray(template?.raw))
    throw new SimAgentError('Write sexpr`(system …)`, with backticks and no parentheses.');
  // The text is read as a file's would be, so only the escapes that JavaScript itself needs are undone.
  const parts = template.raw.map((part) =>
    part.replace(/\\(.)/gs, (whole: string, next: string) => ('`$'.includes(next) ? next : whole)),
  );
  const texts = parts.map((part, at) => {
    const unclosed = part.replace(/"(?:[^"\\]|\\.)*"|;[^\n]*\n/gs, ' ');
    if (at === values.length) return unclosed.includes(';') ? `${part}\n` : part;
    if (/[";]|[^\s()]$/.test(unclosed) || /^[^\s()";]/.test(parts[at + 1] ?? ''))
      throw new SimAgentError(
        `sexpr: the value after "${clip(part.slice(-30), 30)}" stands inside a string, a name or a comment. Put in the whole string or name.`,
      );
    return part + valueText(values[at] as SexprValue) + (parts[at + 1] === '' && at + 1 < values.length ? ' ' : '');
  });
  return new Sexpr(texts.join(''));
}

/** A bare name, for places where a string means something else, as with a declared model. */
sexpr.symbol = (name: string): Sexpr => {
  if (typeof name === 'string' && /^[\p{L}\p{M}\p{N}_.@/:-]+$/u.test(name)) return new Sexpr(name);
  throw new SimAgentError(
    `sexpr.symbol: "${oneLine(String(name), 60)}" is no name. A name has letters, digits and _ - . @ / : alone.`,
  );
};

function valueText(value: SexprValue): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return Array.from(value, valueText).join(' ');
  if (value instanceof Sexpr || typeof value === 'boolean' || Number.isFinite(value)) return String(value);
  throw new SimAgentError(
    `sexpr: ${oneLine(String(value), 60)} cannot be put in. Give a string, a finite number, a boolean, a list or another sexpr.`,
  );
}
