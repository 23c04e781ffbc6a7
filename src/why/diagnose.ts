// Sorts a sweep's failures by where the answer was lost. It calls no model.

import { join } from 'node:path';
import { hashJson } from '../base/hash.js';
import { roundFloatNoise } from '../base/json.js';
import { plural } from '../base/text.js';
import type { RunRecord } from '../journal/record.js';
import type { RecordedTopology } from '../journal/schemas/conclusions.js';
import type { DescribedScorer, Score } from '../journal/schemas/score-shapes.js';
import { findDoubt, findScore, isIdle, isRight } from '../journal/trial-scores.js';
import { wantedTrials } from '../records/reports/race-report.js';
import { findHome, readGroups, type Trial } from '../records/rows/sweep-rows.js';
import { foldTrial } from '../records/runs/ran-trial.js';
import { getScoredOutput } from '../records/runs/result.js';
import { readSweep, readTrial } from '../records/sweeps/read-sweep.js';
import { requireGrid } from '../records/sweeps/sweep-record.js';
import { deriveConclusions, recordCompiler } from '../runs/run-again.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { mean } from '../stats/statistics.js';
import { GATE_ROLES, traceAnswers } from './answer-flow.js';
import { warnOfLabels } from './cautions.js';
import type { Diagnosis, Failure, GateTable } from './diagnosis-types.js';
import { endAt, findLoss, type Loss } from './losses.js';
import { StepScorer } from './step-scorer.js';
import { type Choice, findShareScorer, findVariants } from './subjects.js';

export async function diagnose(
  folder: string,
  options: Choice & SandboxOptions & { signal?: AbortSignal },
): Promise<Diagnosis> {
  const record = readSweep(folder);
  requireGrid(record);
  const scorer = findShareScorer(record, options.scorer);
  const described = record.start.scorers[scorer] as DescribedScorer;
  const tallies = new Map(
    findVariants(record, options.variant).map((place) => [place, new Tally(record.start.variants[place]?.name ?? '')]),
  );
  const [isWanted, compilePlan] = [wantedTrials(record), recordCompiler()];
  const steps = await StepScorer.open(record, described.name, options);
  try {
    for (const group of readGroups(record)) {
      for (const trial of group) {
        const [tally, event] = [tallies.get(trial.variant), record.trials[trial.number]];
        if (!tally || !isWanted(trial.number) || isIdle(event, scorer)) continue;
        const score = findScore(event, scorer);
        if (!score) tally.unfinished += 1;
        else {
          const run = await deriveConclusions(readTrial(record, trial), compilePlan);
          await tally.add({ trial, path: join(findHome(record), trial.path), run, score }, described, steps);
        }
      }
    }
  } finally {
    steps.close();
  }
  const all = [...tallies.values()];
  return {
    journal: folder,
    scorer: described.name,
    variants: all.map(({ variant: name, trials, failed, unfinished }) => ({ name, trials, failed, unfinished })),
    failures: all.flatMap((tally) => tally.listFailures()),
    gates: all.flatMap(({ gates }) => [...gates.values()]),
    routes: all.flatMap((tally) => tally.listRoutes()),
    warnings: [...warnOfLabels(described), ...steps.warnings, ...all.flatMap((tally) => tally.listWarnings())],
  };
}

type ScoredTrial = { trial: Trial; path: string; run: RunRecord; score: Score };

/** What one variant's trials come to. */
class Tally {
  trials = 0;
  failed = 0;
  unfinished = 0;
  readonly gates = new Map<string, GateTable>();
  private doubtful = 0;
  private readonly failures = new Map<string, Omit<Failure, 'rows'> & { rows: Set<Failure['rows'][number]> }>();
  private readonly routes = new Map<string, { agent: string; route: string; scores: number[]; forced: number }>();

  constructor(readonly variant: string) {}

  async add({ trial, path, run, score }: ScoredTrial, { of }: DescribedScorer, steps: StepScorer): Promise<void> {
    if (run.topology) this.addPlan(run.topology, run.steps);
    this.trials += 1;
    const ran = foldTrial(run);
    const { result } = ran;
    const answers = traceAnswers(run);
    const author = of ?? run.topology?.result;
    const output = of !== undefined ? (result.outputs[of] ?? null) : getScoredOutput(result);
    const judge = steps.makeJudge(trial, ran, { output, score });
    for (const { output: judged, verdicts } of answers) {
      for (const { gate, isPassed } of verdicts) {
        const [table, truth] = [this.gates.get(gate) as GateTable, await judge(judged)];
        if (truth === 'unknown') table.unknown += 1;
        else table[`${isPassed ? 'passed' : 'rejected'}${truth === 'right' ? 'Right' : 'Wrong'}`] += 1;
      }
    }
    this.addRoutes(run.steps, score.score);
    if (isRight(score.score)) return;
    if (findDoubt(score)) this.doubtful += 1;
    const hash = hashJson(output);
    const last = answers.findLast((answer) => answer.hash === hash && answer.agent === (author ?? answer.agent));
    const loss: Loss = run.topology
      ? await findLoss({
          ending: of !== undefined && last ? endAt(result, answers, last) : result,
          score,
          answers,
          last,
          judge,
        })
      : { kind: 'unknown', agent: null };
    this.addFailure(loss, trial, path);
  }

  listFailures(): Failure[] {
    return [...this.failures.values()]
      .map((failure) => ({ ...failure, rows: [...failure.rows] }))
      .sort((left, right) => right.trials - left.trials);
  }

  listRoutes(): Diagnosis['routes'] {
    return [...this.routes.values()].map(({ agent, route, scores, forced }) => ({
      variant: this.variant,
      agent,
      route: route.replace(/^route /, ''),
      trials: scores.length,
      forced,
      share: roundFloatNoise(scores.length / this.trials),
      score: scores.length > 0 ? roundFloatNoise(mean(scores)) : null,
    }));
  }

  listWarnings(): string[] {
    const { variant, unfinished, doubtful } = this;
    return [
      ...(unfinished > 0
        ? [`${variant} has ${plural(unfinished, 'trial')} with no score, which these figures leave out.`]
        : []),
      ...(doubtful > 0
        ? [
            `In ${doubtful} of the failures of ${variant}, another fair reading would change the score. trials.csv shows both.`,
          ]
        : []),
    ];
  }

  /** Its gates, and the routes of each agent that has a choice. */
  private addPlan({ agents, routes }: RecordedTopology, steps: RunRecord['steps']): void {
    // A route that ends the run leads to no agent, so only a step shows it.
    const known = [
      ...routes,
      ...steps.flatMap((step) =>
        step.type === 'route' && step.route !== null ? { from: step.agent, route: step.route } : [],
      ),
    ];
    for (const { name: agent, role } of agents) {
      const own = known.filter(({ from }) => from === agent).map(({ route }) => route);
      const hasChoice = role === 'router' || GATE_ROLES.includes(role) || own.includes('on-split');
      for (const route of hasChoice ? own : [])
        if (!this.routes.has(`${agent} ${route}`))
          this.routes.set(`${agent} ${route}`, { agent, route, scores: [], forced: 0 });
      if (GATE_ROLES.includes(role) && !this.gates.has(agent))
        this.gates.set(agent, {
          variant: this.variant,
          agent,
          passedRight: 0,
          passedWrong: 0,
          rejectedRight: 0,
          rejectedWrong: 0,
          unknown: 0,
        });
    }
  }

  private addRoutes(steps: RunRecord['steps'], score: number): void {
    const moves = steps.filter((step) => step.type === 'route');
    for (const tally of this.routes.values()) {
      const own = moves.filter(({ agent, route }) => agent === tally.agent && route === tally.route);
      if (own.length > 0) tally.scores.push(score);
      // Only `max_pingpong` sends a rejected draft along `on-ok`.
      if (own.some(({ route, verdict }) => route === 'on-ok' && verdict === 'fail')) tally.forced += 1;
    }
  }

  private addFailure({ kind, agent }: Loss, { row }: Trial, example: string): void {
    const key = `${kind} ${agent}`;
    const failure = this.failures.get(key) ?? {
      variant: this.variant,
      kind,
      agent,
      trials: 0,
      rows: new Set(),
      example,
    };
    this.failures.set(key, { ...failure, trials: failure.trials + 1, rows: failure.rows.add(row.id) });
    this.failed += 1;
  }
}
