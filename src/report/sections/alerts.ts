import { plural } from '../../base/text.js';
import { countScored } from '../../records/reports/per-trial.js';
import type { Flaw, Problem } from '../../records/reports/report-problems.js';
import type { RequirementResult, SweepReport, VariantReport } from '../../records/reports/report-types.js';
import { CONTEXT_CURE } from '../../replies/reply.js';
import { describeRange, describeSkipped, figure, listInWords } from '../figures.js';
import { listBudgetAlerts } from './budget-alerts.js';
import { listEqualCosts } from './cost-sections.js';
import { explainDoubt, listVerdictAlerts } from './doubt-text.js';
import type { Notice } from './section.js';

const FLAWS: Record<Flaw['kind'], { what: string; cure: string }> = {
  unparsed: {
    what: 'No answer could be read, so the score is 0',
    cure: 'Have the prompt ask for a last line like "Answer: ...", or give the scorer an (extract "…").',
  },
  refused: { what: 'A model refused, or was filtered', cure: 'Change the prompt or the model.' },
  truncated: { what: 'A reply was cut off', cure: "Raise the model's (max-tokens N)." },
  invalid: {
    what: 'A reply was not the JSON that was asked for',
    cure: 'Allow (repairs N), make the prompt clearer, or use a larger model.',
  },
  missing_labels: {
    what: 'A label was not among the likeliest tokens, so it has no probability',
    cure: 'End the prompt where a label has to come next, or raise (logprobs N) if the server allows that.',
  },
  doubtful: { what: 'Another fair reading would change the score', cure: 'trials.csv shows both readings.' },
};

/** What a reader has to know before any figure. */
export function alertsOf(report: SweepReport): Notice[] {
  const { variants, problems, flaws, error, warnings = [], requirements = [], overridden } = report;
  const broken = variants.filter(({ failed, trials }) => failed === trials).map(({ name }) => name);
  const oracles = variants.filter(({ oracle }) => oracle).map(({ name }) => name);
  const alert = (text: string, marks?: string): Notice => ({ kind: 'alert', text, marks });
  const atEqualCost = listEqualCosts(report).map((each) => ({ ...each, baseline: `${each.baseline} at equal cost` }));
  return [
    ...listVerdictAlerts([...report.comparisons, ...atEqualCost]),
    ...(broken.length > 0
      ? [
          alert(
            `Every trial of ${broken.join(', ')} failed, so a score of 0 says nothing of the model.`,
            'status:failed',
          ),
        ]
      : []),
    ...(error ? [alert(error, 'status:unfinished')] : []),
    ...requirements
      .filter(({ passed }) => !passed)
      .map((each) => alert(`A requirement failed. ${requirementText(each)}`)),
    ...problems.map(problemAlert),
    ...listBudgetAlerts(variants),
    ...orderAlerts(report).map((text) => alert(text, 'judge:swayed by the order')),
    ...(overridden
      ? [
          alert(
            `${plural(overridden, 'score')} ${overridden === 1 ? 'was' : 'were'} overridden. trials.csv has each note.`,
            'score:overridden',
          ),
        ]
      : []),
    ...(report.skippedRows ? [alert(describeSkipped(report.skippedRows))] : []),
    ...describeBadTasks(report.badTasks).map((text) => alert(text)),
    ...flawAlerts(flaws, variants),
    ...warnings.map((text) => alert(text)),
    ...(oracles.length > 0
      ? [alert(`Oracle: ${oracles.join(', ')} could see the gold, which no real use would have.`)]
      : []),
  ];
}

export function requirementText({ name, passed, found, range, doubts, needsLabels }: RequirementResult): string {
  if (needsLabels)
    return `${name} cannot be told, since its labels cannot be used. The scorer alone gives ${figure(found)}. Run "sim-agent label SWEEP", and rescore.`;
  const finding = `${name} (found ${figure(found)}${range === undefined ? '' : `, and ${describeRange(range, doubts)}`}).`;
  if (passed || !doubts?.passedAsRead) return finding;
  return `${finding} It holds for the scores as they were read, and fails only through doubtful ones. ${explainDoubt(doubts.example)}`;
}

/** A judge that tosses a coin agrees with itself half of the time. */
function orderAlerts({ variants, games }: SweepReport): string[] {
  const swayed = variants.flatMap(({ scores }) =>
    Object.keys(scores).filter((name) => ((games?.[name] ?? scores[name])?.orderAgreement ?? 1) <= 0.5),
  );
  return [...new Set(swayed)].map(
    (name) =>
      `The judge of ${name} changes its verdict with the order in half of the trials or more, so a score near 0.5 shows no tie. Use a larger judge.`,
  );
}

export function problemAlert(problem: Problem): Notice {
  const { status, reason, trials, error, isScored, otherCauses = [], unnamedCauses } = problem;
  const what =
    status === 'failed' ? `failed, and ${isScored ? 'are scored on what they left' : 'score 0'}` : 'unfinished';
  const others = [
    ...otherCauses.map((cause) => ` Another cause, in ${nameRows(cause)}: ${cause.error}`),
    ...(unnamedCauses ? [` trials.csv has ${plural(unnamedCauses, 'more cause')}.`] : []),
  ];
  return {
    kind: 'alert',
    text: `${trials} ${what} (${reason}), in ${nameRows(problem)}. The first: ${error}${others.join('')}`,
    marks: `reason:${reason}`,
  };
}

function nameRows({ trials, rows }: Pick<Problem, 'trials' | 'rows'>): string {
  return `${rows.length > 1 ? 'rows' : 'row'} ${rows.join(', ')}${trials > rows.length && rows.length > 9 ? ', ...' : ''}`;
}

/** What leaves a reply without an answer too. */
const CAUSES: Partial<Record<Flaw['kind'], string>> = { truncated: 'were cut off', missing_labels: 'lack labels' };

/** A cause of unparsed replies goes first. Without `variants`, the counts have no totals. */
export function flawAlerts(flaws: Flaw[], variants: VariantReport[] = []): Notice[] {
  const causes = flaws.filter(({ kind }) => CAUSES[kind]);
  return [...causes, ...flaws.filter((flaw) => !causes.includes(flaw))].map(
    ({ kind, trials, row, example, filledContext, readings }) => {
      const flawed = Object.entries(trials).map(([name, count]) => ({
        name,
        count,
        variant: variants.find((each) => each.name === name),
      }));
      const counts = flawed.map(({ name, count, variant }) =>
        variant
          ? `${count} of ${plural(countScored(variant), 'trial')} of ${name}`
          : `${plural(count, 'trial')} of ${name}`,
      );
      const isFiller = flawed.every(({ variant }) => variant?.models.join() === 'test');
      const cause =
        kind === 'unparsed' &&
        causes.find((each) => flawed.every(({ name, count }) => (each.trials[name] ?? 0) >= count));
      const cure = isFiller
        ? 'The test model writes only filler. Name a real one with --model.'
        : cause
          ? `As many ${CAUSES[cause.kind]}, so mend that first.`
          : filledContext
            ? describeContextCure(
                filledContext,
                flawed.reduce((sum, { count }) => sum + count, 0),
              )
            : FLAWS[kind].cure;
      const blank = `, where ${kind === 'unparsed' ? 'the output' : 'that reply'} is blank`;
      const shown = example === null ? '' : example === '' ? blank : `: "${example}"`;
      const advice = readings && !isFiller ? explainDoubt(readings) : `See row ${row}${shown}. ${cure}`;
      return {
        kind: 'alert',
        text: `${FLAWS[kind].what}, in ${listInWords(counts)}. ${advice}`,
        marks: `reply:${kind}`,
      };
    },
  );
}

function describeContextCure(filled: number, trials: number): string {
  return filled === trials
    ? `The context was full, so ${CONTEXT_CURE}.`
    : `In ${filled} of them the context was full, so ${CONTEXT_CURE}. For the rest, raise the model's (max-tokens N).`;
}

export function describeBadTasks(badTasks: SweepReport['badTasks'] = []): string[] {
  return badTasks.map(({ id, problem }) => `The task ${id} is left out, and counts for no variant: ${problem}.`);
}
