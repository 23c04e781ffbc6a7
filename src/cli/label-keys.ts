// Labelling in a terminal: one output at a time, and one key for each.

import { on } from 'node:events';
import { emitKeypressEvents, type Key } from 'node:readline';
import { computeLabel, findKeys, listShownTexts } from '../labelling/label-keys.js';
import type { Item, LabelSheet } from '../labelling/label-sheet.js';
import type { LabelTarget } from '../labelling/label-target.js';
import { describeRefused, typeKey } from '../labelling/typed-keys.js';
import { paint, type Style } from './output.js';

const KEY_NAMES: Record<string, string> = { return: 'Enter', enter: 'Enter', backspace: 'Backspace' };

/** Saves each label at once. A rubric's takes a key for each criterion. Gives whether it was ended by Ctrl-C. */
export async function askForLabels(sheet: LabelSheet, target: LabelTarget): Promise<boolean> {
  const { stdin } = process;
  const open = sheet.items.filter(({ label }) => label === undefined);
  const done = sheet.items.length - open.length;
  let at = 0;
  /** For the output that is shown. */
  let answers: number[] = [];
  let typed = '';
  const prompt = (): void => print(`${findKeys(open[at] as Item, target).help}; b back, q quit: `, 'dim');
  const ask = (): void => {
    const item = open[at] as Item;
    if (answers.length === 0) show(item, `${done + at + 1} of ${sheet.items.length}`);
    const criterion = item.criteria[answers.length];
    if (criterion) showPart('Is this true of it?', criterion.text);
    prompt();
  };
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  try {
    ask();
    const presses = on(stdin, 'keypress', { close: ['end'] }) as AsyncIterable<[string | undefined, Key]>;
    for await (const [text = '', key] of presses) {
      if (key.ctrl && (key.name === 'c' || key.name === 'd')) return key.name === 'c';
      const item = open[at] as Item;
      const { labels } = findKeys(item, target);
      const keys = [...Object.keys(labels), 'b', 'q'];
      const next = typeKey(typed, KEY_NAMES[key.name ?? ''] ?? text, keys, item.texts.length > 1);
      const { chosen, refused } = next;
      // `print` would show a backspace as an escape.
      process.stderr.write('\b \b'.repeat(typed.length));
      typed = next.typed;
      print(chosen ?? refused ?? typed);
      if (chosen === 'q') return false;
      if (refused !== undefined) {
        print(`\n${describeRefused(refused)}\n`, 'yellow');
        prompt();
      }
      if (chosen === undefined) continue;
      print('\n');
      const answer = labels[chosen];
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

function show(item: Item, count: string): void {
  const { question, gold, texts } = item;
  print(`\n--- ${count} ---\n`, 'cyan');
  showPart('Question', question);
  if (gold) showPart('Gold', gold);
  for (const [at, text] of listShownTexts(item).entries())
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
