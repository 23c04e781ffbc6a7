import { oneLine, plural } from '../../base/text.js';
import type { Doubt } from '../../journal/schemas/score-shapes.js';
import type { Comparison, ComparisonDoubts, DoubtExample } from '../../records/scores/doubts.js';
import { placesByKey } from '../../stats/columns.js';
import type { ComparisonVerdict } from '../../stats/comparison.js';
import type { Notice } from './section.js';

const ANSWER_CHARACTERS = 80;
const COMPARISONS_NAMED = 3;

const MARKING_CURE =
  'Have the prompt ask for one last line "Answer: ...", or add (reader MODEL) to the scorer. "sim-agent report SWEEP --rescore FILE" applies that without running the trials again.';

export const CAUSES: Record<Doubt['cause'], { what: string; cure: string }> = {
  markers: { what: 'the reply marks several different answers', cure: MARKING_CURE },
  unmarked: { what: 'the reply marks no answer, or none alone', cure: MARKING_CURE },
  sentence: {
    what: 'the answer is a sentence that holds the gold',
    cure: 'Score with (match mentions), or add (strict true) to keep the exact match.',
  },
  rounding: {
    what: 'a number misses only by rounding',
    cure: 'Add (rounded true) or (within …) inside (match …), or (rounded false) if it must be exact.',
  },
  spelling: {
    what: 'the answer can be read as two values',
    cure: 'Have the prompt ask for a plain number or formula, or give the score with (overrides …). For an antiderivative, add (up-to constant).',
  },
  wording: {
    what: 'the reply has only some words of the gold, or denies it',
    cure: 'List more accepted answers in the gold, or score with a (judge …).',
  },
  readers: {
    what: 'the model that reads it overruled the rules',
    cure: 'Use a larger model as the (reader …), or have the prompt ask for one last line "Answer: ...".',
  },
};

const VERDICTS: Record<ComparisonVerdict, string> = {
  higher: 'scores higher',
  lower: 'scores lower',
  unclear: 'does not differ clearly',
};

type Weighed = Pick<Comparison, 'scorer' | 'baseline' | 'variant' | 'doubts'>;

/** One for each scorer and cause, of the comparisons whose verdict another reading would change. */
export function listVerdictAlerts(comparisons: Weighed[]): Notice[] {
  const open = comparisons.flatMap(({ doubts, ...names }) => (doubts?.changesVerdict ? { ...names, doubts } : []));
  const groups = placesByKey(open.map(({ scorer, doubts }) => `${scorer} ${doubts.example.doubt.cause}`));
  return [...groups.values()].map((places) => {
    const own = places.flatMap((place) => open[place] ?? []);
    const { example } = (own[0] as (typeof open)[number]).doubts;
    const unnamed = own.length - COMPARISONS_NAMED;
    const sentences = [
      `Doubtful scores could change a verdict on ${example.scorer}.`,
      ...own
        .slice(0, COMPARISONS_NAMED)
        .map(({ baseline, variant, doubts }) => describeEnds(baseline, variant, doubts)),
      ...(unnamed > 0 ? [`They could change ${plural(unnamed, 'more verdict')} too.`] : []),
      explainDoubt(example),
    ];
    return { kind: 'alert', text: sentences.join(' '), marks: 'reply:doubtful', scorer: example.scorer };
  });
}

function describeEnds(baseline: string, variant: string, doubts: ComparisonDoubts): string {
  const { trials, verdictAgainst, verdictFor } = doubts;
  return `Beside ${baseline}, with ${plural(trials, 'trial')} in doubt, ${variant} ${VERDICTS[verdictFor]} if every doubt goes for it, and ${VERDICTS[verdictAgainst]} if every doubt goes against it.`;
}

/** A row with both of its readings, and the cure for its cause. */
export function explainDoubt({ scorer, variant, row, answer, score, doubt }: DoubtExample): string {
  const { what, cure } = CAUSES[doubt.cause];
  const quote = (text: string): string => `"${oneLine(text, ANSWER_CHARACTERS)}"`;
  const show = (value: number): number => Number(value.toPrecision(3));
  const read = answer === null ? 'no answer' : quote(answer);
  return `See row ${row} of ${variant}, where ${what}: ${scorer} read ${read}, which scores ${show(score)}, and ${doubt.answer === '' ? 'no answer' : quote(doubt.answer)} would score ${show(doubt.score)}. ${cure}`;
}
