// What a person is told before and after labelling.

import { shellWord } from '../base/shell.js';
import { oneLine, plural } from '../base/text.js';
import { countKeptRows } from '../journal/grid.js';
import { LEAST_LABELS } from '../stats/correction.js';
import { quoted } from '../syntax/print.js';
import { type Forecast, RIGHT_RUN } from './forecast.js';
import { describeCure } from './label-record.js';
import type { LabelSheet } from './label-sheet.js';
import type { LabelTarget } from './label-target.js';

export function describeDraw(target: LabelTarget, sheet: LabelSheet, forecast: Forecast | undefined): string {
  const { rows, items } = sheet;
  const source = target.isRedirected
    ? `This draw is from ${target.record.folder}, which has more scores from ${target.described.name} than its sweep.\n`
    : '';
  return `${source}${plural(rows, 'row')} drawn at random, with ${plural(items.length, 'different output')}. ${describeForecast(rows, forecast)}${describeUnfinished(target, sheet)}${describeTask(target)}${sheet.warning ? `\n${sheet.warning}` : ''}`;
}

function describeForecast(rows: number, forecast: Forecast | undefined): string {
  if (!forecast)
    return `A corrected score needs ${LEAST_LABELS} labels for a variant, so these give only the agreement.`;
  const [narrow, wide] = [forecast.ifMostlyRight, forecast.ifUseless].map((half) => `±${half.toFixed(2)}`);
  // The interval allows for errors that were not seen, which can outweigh what few unlabelled rows add.
  if (forecast.ifMostlyRight >= forecast.ifUseless)
    return `${rows} labels for a variant should give a corrected 95% interval of up to about ${narrow}. Too few rows are left without a label for a good scorer to narrow that.`;
  return `${rows} labels for a variant should give a corrected 95% interval of about ${narrow} if the scorer is wrong 1 time in ${RIGHT_RUN}, and ${wide} if it is no better than chance.`;
}

function describeUnfinished({ record, place }: LabelTarget, { draws }: LabelSheet): string {
  const { start, end } = record;
  const rows = countKeptRows(start);
  const among = Math.min(...draws.flatMap((draw) => (draw.scores.length > 0 ? draw.among : [])));
  if (end?.status === 'completed' || among === rows) return '';
  return `\nThe sweep is unfinished, so this draw is among ${among} of its ${rows} rows, and will correct nothing on more. ${describeCure(record, place)}`;
}

/** So that the labels answer what the judge did. */
function describeTask({ scorer: { method } }: LabelTarget): string {
  return method.asked === undefined ? '' : `\nThe judge was asked: ${oneLine(method.asked, 600)}`;
}

export function describeNextStep({ record, described, file, study, isDeclared }: LabelTarget): string {
  const declaring = isDeclared
    ? 'To use them,'
    : `To use them, give the scorer ${described.name} (labels ${quoted(file.name)}), and`;
  return `${declaring} run: sim-agent report ${shellWord(record.folder)} --rescore ${study ? shellWord(study) : 'STUDY'}`;
}
