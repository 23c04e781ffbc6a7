// What a report says of labels, and of the scores that they correct.

import { plural } from '../../base/text.js';
import type { SweepReport, VariantReport } from '../../records/reports/report-types.js';
import { LEAST_LABELS } from '../../stats/correction.js';
import type { Interval } from '../../stats/statistics.js';
import { figure, listInWords, range } from '../figures.js';
import type { Section } from './section.js';

type Summary = VariantReport['scores'][string];

/** The figure that stands for a variant. */
type Headline = {
  mean: number | null;
  interval: Interval | null;
  range: Interval | null;
  /** Sets one that is not corrected apart from those that are. */
  mark: string;
  /** Its rows, if those are not all of the sweep's, and whether a race dropped it. */
  basis: string;
};

export function wasDropped({ race }: Pick<SweepReport, 'race'>, { name }: VariantReport): boolean {
  return race?.dropped.some(({ variant }) => variant === name) === true;
}

export function isCorrected({ variants }: Pick<SweepReport, 'variants'>, scorer: string): boolean {
  return variants.some(({ scores }) => scores[scorer]?.corrected);
}

export function findHeadline(
  report: Pick<SweepReport, 'variants' | 'rows' | 'race'>,
  variant: VariantReport,
  scorer: string,
): Headline {
  const {
    mean = null,
    interval = null,
    range: allowed = null,
    corrected,
    labelled,
    rows = report.rows,
  } = variant.scores[scorer] ?? {};
  const basis =
    rows < report.rows || report.race
      ? ` (${plural(rows, 'row')}${wasDropped(report, variant) ? ', dropped' : ''})`
      : '';
  if (corrected) return { range: [corrected.mean, corrected.mean], ...corrected, mark: '', basis };
  // A pairwise judge's reference has no count of labels, and nothing to correct.
  const isApart = labelled !== undefined && isCorrected(report, scorer);
  return { mean, interval, range: allowed, mark: isApart ? ' (uncorrected)' : '', basis };
}

export function showHeadline({ mean, mark }: Headline): string {
  return figure(mean) + mark;
}

/** Whose figures labels have corrected, and whose they have not. */
export function labelNotes(report: SweepReport, scorer: string): Section[] {
  const summaries = report.variants.flatMap(({ name, scores }) => (scores[scorer] ? { name, ...scores[scorer] } : []));
  const isJudge = report.judges?.includes(scorer);
  const few = summaries.flatMap(({ name, labelled }) =>
    labelled !== undefined && labelled < LEAST_LABELS ? `${name} has ${plural(labelled, 'label')}` : [],
  );
  const lacking = `A correction needs ${LEAST_LABELS} labels for a variant, and ${listInWords(few)}.`;
  const drawing = report.upgrades
    ? 'No labels of the sweep correct them.'
    : `To correct for them, label some outputs: sim-agent label SWEEP --scorer ${scorer}`;
  const file = new Map(Object.entries(report.labelFiles ?? {})).get(scorer);
  const notes = isCorrected(report, scorer)
    ? [
        `The corrected means, and the comparisons between them, go by the labels${file === undefined ? '' : ` in ${file}`}. ${describeRest(report, summaries)}`,
        few.length > 0 && lacking,
      ]
    : [
        isJudge && `The intervals take the judge at its word, and leave out the judge's own errors.`,
        (!isJudge || summaries.some(({ labelled }) => labelled)) && few.length > 0 && lacking,
        isJudge && !report.ranking?.[scorer] && drawing,
      ];
  const text = notes.filter(Boolean).join(' ').trim();
  return text === '' ? [] : [{ kind: 'text', text }];
}

function describeRest({ curves, metrics, race, repeats }: SweepReport, summaries: Summary[]): string {
  const parts = [
    curves && 'curves, comparisons at equal cost',
    repeats > 1 && summaries.some(({ passAtK }) => passAtK) && 'pass rates',
    summaries.some(({ steps }) => steps) && 'steps',
    summaries.some(({ groups }) => groups) && 'groups',
    summaries.some(({ criteria }) => criteria) && 'criteria',
    metrics && 'metrics',
    race && "race's drops",
  ].filter((part) => typeof part === 'string');
  return parts.length > 0 ? `The ${listInWords(parts)} are by the scorer alone, with its errors in them.` : '';
}

/** How far a judge can be trusted: whether the order sways it, and whether it agrees with labels. */
export function judgeTables({ variants }: SweepReport, scorer: string): Section[] {
  return variants.flatMap(({ name, scores }): Section[] => {
    const { orderAgreement, agreement, agreementInterval, kappa, kappaInterval, confusion } = scores[scorer] ?? {};
    const text = `For ${name}, the judge's two orders agree in ${figure(orderAgreement)} of the trials.`;
    const order: Section[] = orderAgreement === undefined ? [] : [{ kind: 'text', text }];
    if (!confusion) return order;
    const sorted = (keys: string[]): string[] => [...new Set(keys)].sort((left, right) => Number(left) - Number(right));
    const given = sorted(Object.values(confusion).flatMap(Object.keys));
    const show = (value?: number | null, interval?: Interval | null): string =>
      figure(value) + (interval ? ` (${range(interval)})` : '');
    return [
      ...order,
      {
        kind: 'text',
        text: `For ${name}, the agreement with the labels is ${show(agreement, agreementInterval)}, and kappa is ${show(kappa, kappaInterval)}.`,
      },
      {
        kind: 'table',
        head: ['label', ...given.map((score) => `scored ${score}`)],
        rows: sorted(Object.keys(confusion)).map((label) => [
          label,
          ...given.map((score) => confusion[label]?.[score] ?? 0),
        ]),
      },
    ];
  });
}
