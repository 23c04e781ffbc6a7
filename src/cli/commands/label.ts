import { plural } from '../../base/text.js';
import { findJournal } from '../../journal/folders.js';
import { forecastIntervals } from '../../labelling/forecast.js';
import { DEFAULT_COUNT, LabelSheet } from '../../labelling/label-sheet.js';
import { findLabelTarget, type LabelTarget } from '../../labelling/label-target.js';
import { describeDraw, describeNextStep } from '../../labelling/label-text.js';
import { EXIT } from '../errors.js';
import { askForLabels } from '../label-keys.js';
import { type JournalFlags, Output, paint } from '../output.js';

export default async function label(
  sweep: string,
  flags: JournalFlags & { scorer?: string; count?: number; out?: string },
): Promise<number> {
  const target = findLabelTarget(findJournal(sweep, flags.journalDir, 'sweep'), flags);
  const sheet = await LabelSheet.open(target, flags.count ?? DEFAULT_COUNT);
  const { items, rows } = sheet;
  const forecast = forecastIntervals(sheet);
  const output = new Output(flags);
  const countOpen = (): number => items.filter((item) => item.label === undefined).length;
  const isAsked = process.stdin.isTTY && process.stderr.isTTY && !flags.json && countOpen() > 0;
  const opening = describeDraw(target, sheet, forecast);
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

function describeScale({ described, scorer }: LabelTarget): string {
  const [low = 0, high = 1] = scorer.method.scale ?? [];
  if (described.against) return '1 if the text is better, 0 if the rival is, or 0.5 for a tie';
  if (described.criteria) return 'the weights of the criteria that it meets, as a share of all the positive ones';
  if (low === 0 && high === 1) return '1 for right, 0 for wrong, or a share';
  return `a number from 0 to 1, where 0 is the judge's ${low}, and 1 is its ${high}`;
}
