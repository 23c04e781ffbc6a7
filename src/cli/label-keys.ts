// Labelling in a terminal: one output at a time, and one key for each.

import { on } from 'node:events';
import { emitKeypressEvents, type Key } from 'node:readline';
import type { Item, LabelSheet } from '../labelling/label-sheet.js';
import type { LabelTarget } from '../labelling/label-target.js';
import { computeRubricScore } from '../scoring/rubric.js';
import { paint, type Style } from './output.js';

/** The label that each key gives, and the keys in words. */
type Keys = { labels: Record<string, number>; help: string };

const PLAIN: Keys = { labels: { y: 1, 1: 1, n: 0, 0: 0, h: 0.5 }, help: 'y right, n wrong, h half right' };
const PAIRWISE: Keys = { labels: { 1: 1, 2: 0, t: 0.5 }, help: '1 or 2 for the better one, t tie' };
const CRITERION: Keys = { labels: { y: 1, 1: 1, n: 0, 0: 0 }, help: 'y yes, n no' };

/** Saves each label at once. A rubric's takes a key for each criterion. Gives whether it was ended by Ctrl-C. */
export async function askForLabels(sheet: LabelSheet, target: LabelTarget): Promise<boolean> {
  const { stdin } = process;
  const open = sheet.items.filter(({ label }) => label === undefined);
  const done = sheet.items.length - open.length;
  let at = 0;
  /** For the output that is shown. */
  let answers: number[] = [];
  const findKeys = (): Keys => ((open[at] as Item).criteria.length > 0 ? CRITERION : chooseKeys(target));
  const ask = (): void => {
    const item = open[at] as Item;
    if (answers.length === 0) show(item, `${done + at + 1} of ${sheet.items.length}`);
    const criterion = item.criteria[answers.length];
    if (criterion) showPart('Is this true of it?', criterion.text);
    print(`${findKeys().help}; b back, q quit: `, 'dim');
  };
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  try {
    ask();
    const presses = on(stdin, 'keypress', { close: ['end'] }) as AsyncIterable<[string | undefined, Key]>;
    for await (const [text = '', key] of presses) {
      const [typed, item] = [key.name === 'backspace' ? 'b' : text.toLowerCase(), open[at] as Item];
      if (typed === 'q' || (key.ctrl && (key.name === 'c' || key.name === 'd'))) return key.name === 'c';
      const answer = findKeys().labels[typed];
      if (answer === undefined && typed !== 'b') continue;
      print(`${typed}\n`);
      if (answer === undefined) [at, answers] = [answers.length > 0 ? at : Math.max(0, at - 1), []];
      else if (answers.push(answer) >= item.criteria.length) {
        sheet.setLabel(item, computeLabel(item, answers));
        sheet.save();
        [at, answers] = [at + 1, []];
      }
      if (at === open.length) break;
      ask();
    }
    return false;
  } finally {
    stdin.setRawMode(false).pause();
    print('\n');
  }
}

function computeLabel({ criteria, isSwapped }: Item, answers: number[]): number {
  if (criteria.length > 0) return computeRubricScore(criteria.map((each, at) => ({ ...each, met: answers[at] === 1 })));
  const [answer = 0] = answers;
  return isSwapped ? 1 - answer : answer;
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

function show({ question, gold, texts, isSwapped }: Item, count: string): void {
  print(`\n--- ${count} ---\n`, 'cyan');
  showPart('Question', question);
  if (gold) showPart('Gold', gold);
  for (const [at, text] of (isSwapped ? texts.toReversed() : texts).entries())
    showPart(texts.length > 1 ? `Output ${at + 1}` : 'Output', text.trim() || '(none)');
}

/** The margin keeps an output from passing for a part of this screen. */
function showPart(title: string, text: string): void {
  print(`${title}\n`, 'bold');
  print(`${text.replace(/\r\n/g, '\n').replace(/^/gm, '  ')}\n`);
}

function print(text: string, style?: Style): void {
  process.stderr.write(paint(text, style, process.stderr));
}
