// Labelling on the page. The file of labels is all that the workbench writes.

import { randomUUID } from 'node:crypto';
import { SimAgentError } from '../../base/errors.js';
import { asText, isObject, type Json } from '../../base/json.js';
import { forecastIntervals } from '../../labelling/forecast.js';
import { computeLabel, findKeys, listShownTexts } from '../../labelling/label-keys.js';
import { DEFAULT_COUNT, LabelSheet } from '../../labelling/label-sheet.js';
import { findLabelTarget, type LabelTarget } from '../../labelling/label-target.js';
import { describeDraw, describeNextStep } from '../../labelling/label-text.js';
import type { LabelDraw } from '../page-data.js';
import { Recent } from './watched.js';

const OPEN_SHEETS = 8;

export class LabelDesk {
  private readonly sheets = new Recent<{ sheet: LabelSheet; target: LabelTarget }>(OPEN_SHEETS);

  /** The same draw as `label` makes. Nothing is written until there is a label. */
  async draw(folder: string, address: URLSearchParams): Promise<LabelDraw> {
    const count = Number(address.get('count') ?? DEFAULT_COUNT);
    if (!Number.isSafeInteger(count) || count < 1)
      throw new SimAgentError('The number of rows must be a whole number of at least 1.');
    const target = findLabelTarget(folder, { scorer: address.get('label') || undefined });
    const sheet = await LabelSheet.open(target, count);
    const id = randomUUID();
    this.sheets.take(id, () => ({ sheet, target }));
    const open = sheet.items.flatMap((item, place) => {
      const { question, files, gold, criteria, label } = item;
      const { labels, help } = findKeys(item, target);
      const shown = { place, question, files, gold, texts: listShownTexts(item), keys: Object.keys(labels), help };
      return label === undefined ? { ...shown, criteria: criteria.map(({ text }) => text) } : [];
    });
    const intro = describeDraw(target, sheet, forecastIntervals(sheet));
    return {
      sheet: id,
      file: target.path,
      intro,
      nextStep: describeNextStep(target),
      rows: sheet.rows,
      outputs: sheet.items.length,
      open,
    };
  }

  /** Takes `{sheet, place, keys}`, with the keys that were pressed for that output. */
  save(given: Json): void {
    const { sheet: id, place, keys } = isObject(given) ? given : ({} as Record<string, undefined>);
    const { sheet, target } = this.sheets.find(asText(id)) ?? {};
    if (!sheet || !target)
      throw new SimAgentError('This draw is no longer open, so the label was not saved. Reload the page.');
    const item = typeof place === 'number' ? sheet.items[place] : undefined;
    const labels = new Map(item && Object.entries(findKeys(item, target).labels));
    const answers = Array.isArray(keys) ? keys.map((key) => labels.get(asText(key))) : [];
    if (
      !item ||
      answers.length !== Math.max(1, item.criteria.length) ||
      !answers.every((answer) => answer !== undefined)
    )
      throw new SimAgentError(
        'These are not the keys of an output in this draw, so no label was saved. Reload the page.',
      );
    sheet.setLabel(item, computeLabel(item, answers));
    sheet.save();
  }
}
