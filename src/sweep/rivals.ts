import type { Json } from '../base/json.js';
import { blameFor } from '../base/stop.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { RunResult } from '../records/result.js';

/** What pairwise judges hold the trials of one row and repeat against. */
export class Rivals {
  private readonly results = new Map<number, RunResult | undefined>();
  private readonly waiting: (() => Promise<void>)[] = [];
  private readonly awaited: Set<number>;

  /** `coming` has the variants whose trials are still to arrive, and `recall` reads one that has ended before. */
  constructor(
    private readonly scorers: SweepEvent['scorers'],
    coming: number[],
    private readonly recall: (variant: number) => Promise<RunResult> | undefined,
  ) {
    this.awaited = new Set(coming.filter((variant) => isRival(scorers, variant)));
  }

  /** Takes a trial that has run. The last rival to arrive scores those that came before it, so none of them holds a job. */
  async arrive(variant: number, result: RunResult, score: () => Promise<void>): Promise<void> {
    if (this.awaited.delete(variant)) this.results.set(variant, result);
    this.waiting.push(score);
    if (this.awaited.size === 0) for (const each of this.waiting.splice(0)) await each();
  }

  /** By the scorer's name. Gives nothing if a rival is unfinished. */
  async outputsFor(variant: number): Promise<Map<string, Json> | undefined> {
    const outputs = new Map<string, Json>();
    for (const { name, against } of this.scorers) {
      const rival = against?.[variant] ?? variant;
      if (rival === variant) continue;
      const result = this.results.get(rival) ?? (await this.recall(rival));
      if (!result || isUnfinished(result)) return undefined;
      this.results.set(rival, result);
      outputs.set(name, result.status === 'failed' ? null : result.output);
    }
    return outputs;
  }
}

export function isRival(scorers: SweepEvent['scorers'], variant: number): boolean {
  return scorers.some(({ against }) => against?.includes(variant));
}

/** Whether a run was ended by something other than its plan, so that it cannot be scored. */
export function isUnfinished({ status, reason }: RunResult): boolean {
  return status === 'interrupted' || (reason !== null && blameFor(reason) !== 'plan');
}
