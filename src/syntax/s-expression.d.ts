declare module 's-expression' {
  class Parser {
    constructor(text: string);
    /** The offset of the next character. */
    protected _pos: number;
    protected peek(): string;
    protected consume(): string;
    protected expr(): unknown;
    protected string(): unknown;
    /** Reads `(`, then calls `expr` until it gives the empty string, then reads `)`. */
    protected list(): unknown[] | Error;
  }
  const parse: { Parser: typeof Parser };
  export = parse;
}
