import type { Interface } from 'node:readline';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import type { ShownFlags } from '../live/progress.js';
import { paint } from '../output.js';
import type { Keyboard } from './keyboard.js';

/** Plain lines, one after the other. A chat's story is its result, and so goes to standard output. */
export class LineScreen {
  private readonly reader: Interface | undefined;

  constructor(
    keyboard: Keyboard,
    private readonly mode: { reads: boolean; isChat: boolean; atTerminal: boolean },
    private readonly flags: ShownFlags,
  ) {
    if (!mode.reads) return;
    this.reader = createInterface({
      input: process.stdin,
      output: mode.atTerminal ? process.stderr : undefined,
      prompt: '> ',
    });
    this.reader.on('line', (line) => keyboard.add(line)).on('close', () => keyboard.end());
    this.reader.on('SIGINT', () => process.stderr.write('\n', () => process.kill(process.pid, 'SIGINT')));
    if (mode.atTerminal && mode.isChat)
      this.show(
        'log',
        paint('Type a message, or /scene TEXT, /new, /save FILE, /status, /quit.', 'dim', process.stderr),
      );
  }

  show(pane: 'story' | 'log', text: string): void {
    const isResult = pane === 'story' && this.mode.isChat && !this.flags.json;
    if (this.flags.quiet && !isResult && !(this.mode.atTerminal && pane === 'story')) return;
    const stream = isResult ? process.stdout : process.stderr;
    stream.write(`${stream.isTTY ? text : stripVTControlCharacters(text)}\n`);
  }

  prompt(): void {
    if (this.mode.atTerminal && !process.stdin.readableEnded) this.reader?.prompt(true);
  }

  close(): void {
    this.reader?.close();
  }
}
