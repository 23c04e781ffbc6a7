const LINE_FEED = 10;

export interface Line {
  /** Without its line feed. */
  text: string;
  /** With its line feed. */
  bytes: number;
  /** Whether a line feed ends it. Only the last line can lack one. */
  whole: boolean;
}

/** Splits UTF-8 into lines as its chunks come, from a synchronous or an asynchronous source. */
export class LineSplitter {
  private held: Buffer[] = [];
  private heldBytes = 0;

  /** A line with more than `maxBytes` before its line feed is refused with the error that `makeError` gives. */
  constructor(
    private readonly maxBytes: number,
    private readonly makeError: () => Error,
  ) {}

  /** The lines that this chunk ends. Take them all before the next push, and do not reuse the chunk's memory. */
  *push(given: Uint8Array): Generator<Line> {
    // The package's types reach this file, and must compile without Node's.
    const chunk = Buffer.from(given.buffer, given.byteOffset, given.length);
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      const bytes = this.heldBytes + end - start;
      if (bytes > this.maxBytes) throw this.makeError();
      const text = this.heldBytes > 0 ? this.takeHeld(chunk.subarray(start, end)) : chunk.toString('utf8', start, end);
      yield { text, bytes: bytes + 1, whole: true };
      start = end + 1;
    }
    if (start < chunk.length) this.held.push(chunk.subarray(start));
    this.heldBytes += chunk.length - start;
    if (this.heldBytes > this.maxBytes) throw this.makeError();
  }

  /** The last line, if no line feed ends it. */
  *end(): Generator<Line> {
    const bytes = this.heldBytes;
    if (bytes > 0) yield { text: this.takeHeld(), bytes, whole: false };
  }

  private takeHeld(...rest: Buffer[]): string {
    const text = Buffer.concat([...this.held, ...rest]).toString();
    this.held = [];
    this.heldBytes = 0;
    return text;
  }
}
