import { oneLine, plural } from '../../base/text.js';
import { findJournal } from '../../journal/folders.js';
import { countKeptRows } from '../../journal/grid.js';
import { type Forecast, forecastIntervals, RIGHT_RUN } from '../../labelling/forecast.js';
import { LabelSheet } from '../../labelling/label-sheet.js';
import { findLabelTarget, type LabelTarget } from '../../labelling/label-target.js';
import { LEAST_LABELS } from '../../stats/correction.js';
import { quoted } from '../../syntax/print.js';
import { EXIT } from '../errors.js';
import { askForLabels } from '../label-keys.js';
import { type JournalFlags, Output, paint, shellWord } from '../output.js';

export default async function label(
  sweep: string,
  flags: JournalFlags & { scorer?: string; count: number; out?: string },
): Promise<number> {
  const target = findLabelTarget(findJournal(sweep, flags.journalDir, 'sweep'), flags);
  const sheet = await LabelSheet.open(target, flags.count);
  const { items, rows } = sheet;
  const forecast = forecastIntervals(sheet);
  const output = new Output(flags);
  const countOpen = (): number => items.filter((item) => item.label === undefined).length;
  const isAsked = process.stdin.isTTY && process.stderr.isTTY && !flags.json && countOpen() > 0;
  const opening = `${plural(rows, 'row')} drawn at random, with ${plural(items.length, 'different output')}. ${describeForecast(rows, forecast)}${describeUnfinished(target, sheet)}${describeTask(target)}`;
  sheet.save();
  if (isAsked) output.note(opening);
  const wasInterrupted = isAsked && (await askForLabels(sheet, target));

  const open = countOpen();
  const result = {
    file: target.path,
    scorer: target.described.name,
    rows,
    outputs: items.length,
    labelled: items.length - open,
    forecast: forecast ?? null,
  };
  const state = `${target.path} has labels for ${result.labelled} of ${plural(items.length, 'output')}.`;
  const rest = isAsked
    ? 'Run this again to go on.'
    : `Fill in its column label from the top, with no gap: ${describeScale(target)}.`;
  output.result(result, () =>
    paint(
      [!isAsked && opening, open > 0 ? `${state} ${rest}` : state, describeNextStep(target)].filter(Boolean).join('\n'),
    ),
  );
  return wasInterrupted ? EXIT.interrupted : EXIT.done;
}

function describeForecast(rows: number, forecast: Forecast | undefined): string {
  if (!forecast)
    return `A corrected score needs ${LEAST_LABELS} labels for a variant, so these give only the agreement.`;
  const [narrow, wide] = [forecast.ifMostlyRight, forecast.ifUseless].map((half) => `±${half.toFixed(2)}`);
  return `${rows} labels for a variant should give a corrected 95% interval of about ${narrow} if the scorer is wrong 1 time in ${RIGHT_RUN}, and ${wide} if it is no better than chance.`;
}

function describeUnfinished({ record: { start, end } }: LabelTarget, { draws }: LabelSheet): string {
  const rows = countKeptRows(start);
  const among = Math.min(...draws.flatMap((draw) => (draw.scores.length > 0 ? draw.among : [])));
  if (end?.status === 'completed' || among === rows) return '';
  return `\nThe sweep is unfinished, so this draw is among ${among} of its ${rows} rows, and will correct nothing on more. If you mean to resume it, do that first.`;
}

/** So that the labels answer what the judge did. */
function describeTask({ scorer: { method } }: LabelTarget): string {
  return method.asked === undefined ? '' : `\nThe judge was asked: ${oneLine(method.asked, 600)}`;
}

function describeScale({ described, scorer }: LabelTarget): string {
  const [low = 0, high = 1] = scorer.method.scale ?? [];
  if (described.against) return '1 if the text is better, 0 if the rival is, or 0.5 for a tie';
  if (described.criteria) return 'the weights of the criteria that it meets, as a share of all the positive ones';
  if (low === 0 && high === 1) return '1 for right, 0 for wrong, or a share';
  return `a number from 0 to 1, where 0 is the judge's ${low}, and 1 is its ${high}`;
}

function describeNextStep({ record, described, file, study, isDeclared }: LabelTarget): string {
  const declaring = isDeclared
    ? 'To use them,'
    : `To use them, give the scorer ${described.name} (labels ${quoted(file.name)}), and`;
  return `${declaring} run: sim-agent report ${shellWord(record.folder)} --rescore ${study ? shellWord(study) : 'STUDY'}`;
}
