import { oneLine } from '../../base/text.js';
import { paint } from '../output.js';

const REDRAW_MS = 50;
const BAR_WIDTH = 20;

const isTerminal = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
// Only a terminal has use for the library. The cursor stays, since a person may be asked something.
const redraw = isTerminal
  ? (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true })
  : undefined;

/** The line at the foot of a terminal that says what is going on. Elsewhere it shows nothing. */
export class StatusLine {
  readonly isLive = isTerminal;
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
    redraw?.clear();
    process.stderr.write(`${lines}\n`);
    if (this.text) this.show(this.text);
  }

  close(): void {
    clearTimeout(this.timer);
    [this.text, this.timer] = [undefined, undefined];
    redraw?.clear();
  }

  private draw(): void {
    this.timer = undefined;
    redraw?.(paint(oneLine(this.text?.() ?? '', this.width), 'dim', process.stderr));
  }
}

/** Shown even under `--quiet`, since the sweep may be waiting for it to be mended. */
export function printNotice(text: string): void {
  new StatusLine().print(paint(text, 'yellow', process.stderr));
}

export function drawBar(share: number): string {
  return '█'.repeat(Math.floor(BAR_WIDTH * share)).padEnd(BAR_WIDTH, '░');
}
