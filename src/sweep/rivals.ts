import type { Json } from '../base/json.js';
import type { Gap, SweepEvent } from '../journal/sweep-events.js';
import type { RanTrial } from '../records/ran-trial.js';
import type { RunResult } from '../records/result.js';
import { couldNotRun } from '../records/scenario-report.js';

type Ended = Pick<RanTrial, 'result' | 'lacksOutput'>;

/** By the scorer's name: the output to compare with, or why there is none. */
export type RivalOutputs = { outputs: Map<string, Json>; gaps: Map<string, Gap> };

const UNFINISHED: Gap = { error: 'The trial that it is judged against is unfinished.', missing: 'rival_unfinished' };

/** What pairwise judges hold the trials of one row and repeat against. */
export class Rivals {
  private readonly results = new Map<number, Ended>();
  private readonly waiting: (() => Promise<void>)[] = [];
  private readonly awaited: Set<number>;

  /** `coming` has the variants whose trials are still to arrive, and `recall` reads one that has ended before. */
  constructor(
    private readonly scorers: SweepEvent['scorers'],
    coming: number[],
    private readonly recall: (variant: number) => Promise<Ended> | undefined,
  ) {
    this.awaited = new Set(coming.filter((variant) => isRival(scorers, variant)));
  }

  /** Takes a trial that has run. The last rival to arrive scores those that came before it, so none of them holds a job. */
  async arrive(variant: number, ended: Ended, score: () => Promise<void>): Promise<void> {
    if (this.awaited.delete(variant)) this.results.set(variant, ended);
    this.waiting.push(score);
    if (this.awaited.size === 0) for (const each of this.waiting.splice(0)) await each();
  }

  async findOutputs(variant: number): Promise<RivalOutputs> {
    const found: RivalOutputs = { outputs: new Map(), gaps: new Map() };
    for (const { name, against } of this.scorers) {
      const rival = against?.[variant] ?? variant;
      if (rival === variant) continue;
      const ended = this.results.get(rival) ?? (await this.recall(rival));
      if (ended) this.results.set(rival, ended);
      if (!ended || isUnfinished(ended.result)) found.gaps.set(name, UNFINISHED);
      else if (ended.result.status === 'failed') found.outputs.set(name, null);
      else if (ended.lacksOutput) found.gaps.set(name, UNFINISHED);
      else found.outputs.set(name, ended.result.output);
    }
    return found;
  }
}

export function isRival(scorers: SweepEvent['scorers'], variant: number): boolean {
  return scorers.some(({ against }) => against?.includes(variant));
}

/** Whether a run was ended by something other than its plan, so that it cannot be scored. */
export function isUnfinished(result: RunResult): boolean {
  return result.status === 'interrupted' || couldNotRun(result);
}
