import type { Interface, Key } from 'node:readline';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import wrapAnsi from 'wrap-ansi';
import { clip, printable } from '../../base/text.js';
import { paint } from '../output.js';
import type { Keyboard } from './keyboard.js';

const ENTER = '\x1b[?1049h\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?1049l';
const REDRAW_MS = 40;
const KEPT_ENTRIES = 500;
const ENTRY_CHARACTERS = 8000;
const HELP = '/pause /resume /status /report /cancel /help, or type to guide it';

/** The story above a scrolling log, and a line to type on, in the terminal's second screen. */
export class SplitScreen {
  private readonly panes = { story: [] as string[], log: [] as string[] };
  private readonly reader: Interface;
  /** How many lines the story is scrolled back. */
  private scrolled = 0;
  private timer: NodeJS.Timeout | undefined;
  private isOpen = true;

  constructor(
    private readonly title: () => string,
    private readonly keyboard: Keyboard,
    answered: (line: string) => boolean,
  ) {
    // readline does the editing, and the line is drawn here.
    const unseen = new Writable({ write: (_chunk, _encoding, done) => done() });
    this.reader = createInterface({ input: process.stdin, output: unseen, terminal: true });
    this.reader.on('line', (line) => {
      this.scrolled = 0;
      this.show('story', paint(`you: ${line}`, 'bold', process.stderr));
      if (!answered(line)) keyboard.add(line);
    });
    this.reader.on('close', () => {
      keyboard.add('/cancel');
      keyboard.end();
    });
    this.reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT')).on('SIGTSTP', () => {});
    process.stdin.on('keypress', this.onKey);
    process.stderr.on('resize', this.prompt);
    process.on('exit', this.close);
    process.stderr.write(ENTER);
    this.prompt();
  }

  show(pane: 'story' | 'log', text: string): void {
    if (this.panes[pane].push(clip(text, ENTRY_CHARACTERS).replaceAll('\t', '  ')) > KEPT_ENTRIES)
      this.panes[pane].shift();
    this.prompt();
  }

  readonly prompt = (): void => {
    if (this.isOpen) this.timer ??= setTimeout(() => this.draw(), REDRAW_MS);
  };

  /** The story stays to be read, in the terminal's own screen. */
  readonly close = (): void => {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.timer);
    this.reader.close();
    process.stdin.off('keypress', this.onKey);
    process.stderr.off('resize', this.prompt);
    process.stderr.write(LEAVE + this.panes.story.map((entry) => `${entry}\n`).join(''));
  };

  private readonly onKey = (_text: string, { name }: Key): void => {
    const page = Math.floor(process.stderr.rows / 3);
    this.scrolled = Math.max(0, this.scrolled + (name === 'pageup' ? page : name === 'pagedown' ? -page : 0));
    this.prompt();
  };

  private draw(): void {
    this.timer = undefined;
    const [width, height] = [Math.max(20, process.stderr.columns || 80), Math.max(6, process.stderr.rows || 24)];
    const logHeight = Math.floor((height - 4) / 3);
    const storyHeight = height - 4 - logHeight;
    const story = lastLines(this.panes.story, storyHeight + this.scrolled, width);
    this.scrolled = Math.max(0, story.length - storyHeight);
    const filled = (lines: string[], count: number): string[] =>
      Array.from({ length: count }, (_, at) => lines[at] ?? '');
    const rule = (text: string): string =>
      paint(`── ${text} `.padEnd(width, '─').slice(0, width), 'dim', process.stderr);
    const { line, cursor } = this.reader;
    const beforeCursor = wrapped(`> ${printable(line.slice(0, cursor)).replaceAll('\t', ' ')}`, width - 1, false).at(
      -1,
    );
    const rows = [
      paint(clip(this.title(), width), 'bold', process.stderr),
      ...filled(story, storyHeight),
      rule('log'),
      ...filled(lastLines(this.panes.log, logHeight, width), logHeight),
      rule(this.keyboard.waiting > 0 ? 'that takes effect after this step' : HELP),
      `${beforeCursor}\x1b7${printable(line.slice(cursor))}`,
    ];
    process.stderr.write(`${rows.map((row, at) => `\x1b[${at + 1};1H\x1b[2K${row}`).join('')}\x1b8`);
  }
}

function wrapped(text: string, width: number, wordWrap = true): string[] {
  return wrapAnsi(text, width, { hard: true, trim: false, wordWrap }).split('\n');
}

function lastLines(entries: string[], count: number, width: number): string[] {
  let lines: string[] = [];
  for (let at = entries.length - 1; at >= 0 && lines.length < count; at--)
    lines = [...wrapped(entries[at] as string, width), ...lines];
  return lines.slice(Math.max(0, lines.length - count));
}
