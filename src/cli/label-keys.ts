// Labelling in a terminal: one output at a time, and one key for each.

import { on } from 'node:events';
import { emitKeypressEvents, type Key } from 'node:readline';
import type { Item, LabelSheet } from '../labelling/label-sheet.js';
import type { LabelTarget } from '../labelling/label-target.js';
import { paint, type Style } from './output.js';

/** The label that each key gives, and the keys in words. */
type Keys = { labels: Record<string, number>; help: string };

const PLAIN: Keys = { labels: { y: 1, 1: 1, n: 0, 0: 0, h: 0.5 }, help: 'y right, n wrong, h half right' };
const PAIRWISE: Keys = { labels: { 1: 1, 2: 0, t: 0.5 }, help: '1 or 2 for the better one, t tie' };

/** Saves after each key. Gives whether it was ended by Ctrl-C. */
export async function askForLabels(sheet: LabelSheet, target: LabelTarget): Promise<boolean> {
  const { stdin } = process;
  const keys = chooseKeys(target);
  const open = sheet.items.filter(({ label }) => label === undefined);
  const showAt = (at: number): void =>
    show(open[at] as Item, `${sheet.items.length - open.length + at + 1} of ${sheet.items.length}`, keys);
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  try {
    let at = 0;
    showAt(at);
    for await (const [text = '', key] of on(stdin, 'keypress', { close: ['end'] }) as AsyncIterable<
      [string | undefined, Key]
    >) {
      const [typed, item] = [text.toLowerCase(), open[at] as Item];
      if (typed === 'q' || (key.ctrl && (key.name === 'c' || key.name === 'd'))) return key.name === 'c';
      const label = keys.labels[typed];
      if (label !== undefined) {
        sheet.setLabel(item, item.isSwapped ? 1 - label : label);
        sheet.save();
        at += 1;
      } else if ((typed === 'b' || key.name === 'backspace') && at > 0) at -= 1;
      else continue;
      print(`${typed.replace(/[^\w]/, 'b')}\n`);
      if (at === open.length) break;
      showAt(at);
    }
    return false;
  } finally {
    stdin.setRawMode(false).pause();
    print('\n');
  }
}

/** A judge's own scale, if a digit can stand for each of its steps. */
function chooseKeys({ described, scorer }: LabelTarget): Keys {
  if (described.against) return PAIRWISE;
  const [low = 0, high = 1] = scorer.method.scale ?? [];
  if (high - low < 2 || high - low > 9 || low < 0 || high > 10) return PLAIN;
  const steps = Array.from({ length: high - low + 1 }, (_, step) => [
    (low + step) % 10,
    Number((step / (high - low)).toFixed(6)),
  ]);
  return {
    labels: { y: 1, n: 0, ...Object.fromEntries(steps) },
    help: `${low} (worst) to ${high === 10 ? '0 for 10' : high} (best)`,
  };
}

function show({ question, gold, texts, isSwapped }: Item, count: string, { help }: Keys): void {
  const outputs = (isSwapped ? texts.toReversed() : texts).map((text, at) => [
    texts.length > 1 ? `Output ${at + 1}` : 'Output',
    text.trim() || '(none)',
  ]);
  print(`\n--- ${count} ---\n`, 'cyan');
  for (const [title, text = ''] of [['Question', question], ...(gold ? [['Gold', gold]] : []), ...outputs]) {
    print(`${title}\n`, 'bold');
    // The margin keeps an output from passing for a part of this screen.
    print(`${text.replace(/\r\n/g, '\n').replace(/^/gm, '  ')}\n`);
  }
  print(`${help}; b back, q quit: `, 'dim');
}

function print(text: string, style?: Style): void {
  process.stderr.write(paint(text, style, process.stderr));
}
