import { isUtf8 } from 'node:buffer';
import { StreamRedactor } from './redaction.js';

/** On a terminal, even the start of a secret is shown after this long, since a person may have just typed it. */
const HOLD_MS = 100;

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

let users = 0;
let streams: RedactedStream[] = [];

/** Hooks print through this process's own streams. Redacts those, until the function that this gives is called. */
export function redactPrinting(): () => void {
  if (users++ === 0) streams = [process.stdout, process.stderr].map((stream) => new RedactedStream(stream));
  return () => {
    if (--users === 0) for (const stream of streams.splice(0)) stream.restore();
  };
}

/** Prints what was held back because it might have been the start of a secret. */
export function flushPrinting(): void {
  for (const stream of streams) stream.flush();
}

class RedactedStream {
  private readonly original: Write;
  private readonly redactor = new StreamRedactor();
  private hasOpenLine = false;
  private isRestored = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.original = stream.write as Write;
    stream.write = this.write as typeof stream.write;
  }

  flush(): void {
    this.print(this.redactor.flush());
  }

  restore(): void {
    clearTimeout(this.timer);
    this.flush();
    this.isRestored = true;
    // Whoever has wrapped it since still calls ours.
    if (this.stream.write === this.write) this.stream.write = this.original as typeof this.stream.write;
  }

  private readonly write: Write = (chunk, ...rest) => {
    const { stream, original } = this;
    // Both may go to one terminal, where their order counts.
    for (const other of streams) if (other !== this) other.release();
    const isText = typeof chunk === 'string' || (chunk instanceof Uint8Array && isUtf8(chunk));
    if (this.isRestored || !isText || (typeof rest[0] === 'string' && !/^(utf-?8|buffer)$/i.test(rest[0]))) {
      this.flush();
      return original.call(stream, chunk, ...rest);
    }
    const text = typeof chunk === 'string' ? chunk : Buffer.from(chunk).toString();
    // A prompt or a status line has no end to wait for.
    if (!this.hasOpenLine && !text.endsWith('\n')) {
      this.hasOpenLine = true;
      setImmediate(() => this.release());
    }
    if (stream.isTTY) this.timer = this.timer?.refresh() ?? setTimeout(() => this.flush(), HOLD_MS).unref();
    return original.call(stream, this.redactor.push(text), ...rest.filter((each) => typeof each === 'function'));
  };

  private release(): void {
    this.hasOpenLine = false;
    this.print(this.redactor.release());
  }

  private print(text: string): void {
    if (text !== '') this.original.call(this.stream, text);
  }
}
