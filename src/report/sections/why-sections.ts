import { clip, plural } from '../../base/text.js';
import type { Explanation, Step, WhyReport } from '../../records/reports/why-report.js';
import type { Obstacle } from '../../records/sweeps/probing.js';
import { LEAST_FALL } from '../../stats/fall-search.js';
import { figure, range } from '../figures.js';
import { describePaid } from '../paid-text.js';
import { problemAlert } from './alerts.js';
import { makeText, type Section } from './section.js';

const QUOTED_CHARACTERS = 1500;

const OBSTACLES: Record<Obstacle, string> = {
  not_reproduced:
    'A rerun that keeps every call went another way than the trial, so no call can be tested. Something in it changes from run to run, like a time that a tool gives. Compare the two with "sim-agent diff".',
  not_failing:
    'A rerun that keeps every call succeeds, so no call is at fault. The scorer does not always give one output the same score.',
};

export function whySections(report: WhyReport): Section[] {
  const { explanations, error, problems, warnings, paid, usage } = report;
  const alert = (words: string): Section => ({ kind: 'alert', text: words });
  const [only, other] = explanations as [Explanation, ...Explanation[]];
  return [
    ...(error ? [alert(error)] : []),
    ...problems.map(problemAlert),
    ...warnings.map(alert),
    ...(other ? summarise(report) : describeOne(report, only)),
    makeText([`It took ${plural(report.reruns, 'rerun')}.`, ...describePaid(paid, usage, 'they')].join(' ')),
  ];
}

export function describeOne({ variant, scorer }: WhyReport, explanation: Explanation): Section[] {
  const { row, score, calls, values, step } = explanation;
  const rows = values.map(({ kept, purpose, reruns, mean, interval }) => [
    kept,
    purpose,
    reruns,
    figure(mean),
    range(interval),
  ]);
  return [
    makeText(`${variant}, row ${row}: ${scorer} is ${figure(score)} after ${plural(calls, 'call')}.`),
    { kind: 'table', head: ['calls kept', 'to', 'reruns', 'mean', '95% interval'], rows },
    ...(explanation.verdict ? [makeText(`${explanation.verdict}: ${describeVerdict(explanation)}`)] : []),
    ...(step ? quoteStep(step) : []),
  ];
}

function describeVerdict({ step, suspect, obstacle, verdict, reruns }: Explanation): string {
  if (step)
    return `The run was lost at ${step.key}. ${describeMeans(step)}, a fall of ${figure(step.fall)} (95% interval ${range(step.interval)}).`;
  if (obstacle) return OBSTACLES[obstacle];
  if (verdict === 'always_fails')
    return `All ${reruns - 1} reruns from the start failed too, so no call is blamed. To see which agent needs another model, run "sim-agent why SWEEP --upgrade MODEL".`;
  const tested = suspect
    ? ` The likeliest was ${suspect.key}. ${describeMeans(suspect)}. The 95% interval of its fall, ${range(suspect.interval)}, is not all above ${LEAST_FALL}.`
    : '';
  return `No single call was shown to lose the run.${tested} More --reruns may show one, and reuse these.`;
}

function describeMeans({ before, after }: Step): string {
  return `On fresh reruns the mean score is ${figure(before)} before that call and ${figure(after)} after it`;
}

function quoteStep({ prompt, reply, written, better }: Step): Section[] {
  const quote = (title: string, words: string): Section[] => [
    { kind: 'heading', text: title },
    makeText(clip(words, QUOTED_CHARACTERS) || '(blank)'),
  ];
  return [
    ...quote('Its prompt', prompt),
    ...quote(written ? 'Its reply, written by a person' : 'Its reply', reply),
    ...(better ? quote(`A reply that led to success, in ${better.trial}`, better.reply) : []),
  ];
}

/** The report has it only in the trial's path, which ends in ROW-REPEAT. */
function readRepeat(trial: string): number {
  return Number(/-(\d+)$/.exec(trial)?.[1] ?? 1);
}

function summarise({ variant, scorer, explanations, agents }: WhyReport): Section[] {
  const hasRepeats = explanations.some(({ trial }) => readRepeat(trial) > 1);
  const rows = explanations.map(({ trial, row, verdict, step, obstacle, reruns }) => [
    row,
    ...(hasRepeats ? [readRepeat(trial)] : []),
    `${verdict ?? 'unfinished'}${obstacle ? ` (${obstacle})` : ''}`,
    ...(step
      ? [step.key, figure(step.before), figure(step.after), figure(step.fall), range(step.interval)]
      : ['', '', '', '', '']),
    reruns,
  ]);
  const blamed: Section = {
    kind: 'table',
    head: ['agent', 'steps'],
    rows: agents.map(({ agent, steps }) => [agent, steps]),
  };
  const obstacles = new Set(explanations.flatMap(({ obstacle }) => obstacle ?? []));
  return [
    makeText(`${variant}: these ${explanations.length} trials were drawn from those that the scorer ${scorer} failed.`),
    {
      kind: 'table',
      head: [
        'row',
        ...(hasRepeats ? ['repeat'] : []),
        'verdict',
        'call',
        'before',
        'after',
        'fall',
        '95% interval',
        'reruns',
      ],
      rows,
    },
    ...(agents.length > 0 ? [blamed] : []),
    ...[...obstacles].map((obstacle) => makeText(`${obstacle}: ${OBSTACLES[obstacle]}`)),
    ...(explanations.some(({ verdict }) => verdict === 'always_fails')
      ? [
          makeText(
            'Where reruns from the start fail too, "sim-agent why SWEEP --upgrade MODEL" shows which agent needs another model.',
          ),
        ]
      : []),
  ];
}
