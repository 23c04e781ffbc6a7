import { oneLine } from '../base/text.js';
import { paint } from './output.js';

const REDRAW_MS = 50;
const CLEAR = '\r\x1b[K';

/** The line at the foot of a terminal that says what is going on. Elsewhere it shows nothing. */
export class StatusLine {
  readonly isLive = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  private text: (() => string) | undefined;
  private timer: NodeJS.Timeout | undefined;

  get width(): number {
    return (process.stderr.columns || 80) - 1;
  }

  show(text: () => string): void {
    this.text = text;
    if (this.isLive) this.timer ??= setTimeout(() => this.draw(), REDRAW_MS).unref();
  }

  /** Prints lines that stay, above this one. */
  print(lines: string): void {
    process.stderr.write(`${this.isLive ? CLEAR : ''}${lines}\n`);
    if (this.text) this.show(this.text);
  }

  close(): void {
    clearTimeout(this.timer);
    [this.text, this.timer] = [undefined, undefined];
    if (this.isLive) process.stderr.write(CLEAR);
  }

  private draw(): void {
    this.timer = undefined;
    // Wrapping is off while it is written, since wide characters could otherwise spill onto a second line.
    process.stderr.write(
      `${CLEAR}\x1b[?7l${paint(oneLine(this.text?.() ?? '', this.width), 'dim', process.stderr)}\x1b[?7h`,
    );
  }
}
