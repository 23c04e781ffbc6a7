export interface Document {
  file: string;
  text: string;
}

export interface Place {
  document: Document;
  offset: number;
  /** A diagnostic must not show the line. */
  secret?: boolean;
}

/** A node of an S-expression. A list has `items`; a string or a symbol has `text`. */
export interface Form extends Place {
  kind: 'list' | 'string' | 'symbol';
  text: string;
  items: Form[];
  /** The offset just past it. */
  end?: number;
  /** Text from a parameter, which may stand where either a name or a string is expected. */
  loose?: boolean;
}

/** Keywords ignore letter case, and treat `-` and `_` alike. */
export function keyword(text: string): string {
  return text.toLowerCase().replaceAll('_', '-');
}

export function numberIn(text: string): number | undefined {
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function booleanIn(text: string): boolean | undefined {
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
}

/** Where an offset into a string's value lies in the document, which has quotes, escapes and indentation too. */
export function placeInString(form: Form, offset: number): Place {
  const word = /^[^\s"\\]{1,12}/.exec(form.text.slice(offset, offset + 12))?.[0];
  if (word === undefined) return form;
  let found = form.offset - 1;
  for (let at = form.text.indexOf(word); at >= 0 && at <= offset; at = form.text.indexOf(word, at + 1)) {
    found = form.document.text.indexOf(word, found + 1);
    if (found < 0) return form;
  }
  return { document: form.document, offset: found };
}
