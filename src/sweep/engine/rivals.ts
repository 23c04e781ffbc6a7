import type { Json } from '../../base/json.js';
import type { Gap } from '../../journal/schemas/score-shapes.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { isGap, listEntries } from '../../journal/trial-scores.js';
import type { Trial } from '../../records/rows/sweep-rows.js';
import type { RanTrial } from '../../records/runs/ran-trial.js';
import type { RunResult } from '../../records/runs/result.js';
import { couldNotRun } from '../../records/runs/scenario-report.js';
import { drawMeetings, type Meeting, orderByName } from '../../records/sweeps/meetings.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import type { Fixture } from '../../scoring/games.js';

type Ended = Pick<RanTrial, 'result' | 'lacksOutput'>;

/** By the scorer's name: the output to compare with, or why there is none, or in a ranking the games. */
type RivalOutputs = { outputs: Map<string, Json>; gaps: Map<string, Gap>; fixtures: Map<string, Fixture[]> };

const UNFINISHED: Gap = { error: 'The trial that it is judged against is unfinished.', missing: 'rival_unfinished' };

/** What pairwise judges hold the trials of one row and repeat against. */
export class Rivals {
  private readonly results = new Map<number, Ended>();
  private readonly waiting = new Map<number, () => Promise<void>>();
  private readonly awaited: Set<number>;
  /** By the scorer's place. */
  private readonly meetings: Meeting[][] = [];

  /** `coming` has the variants whose trials are still to arrive, and `read` reads one that has ended before. */
  constructor(
    private readonly record: SweepRecord,
    private readonly group: Trial[],
    coming: number[],
    private readonly read: (trial: Trial) => Promise<Ended>,
  ) {
    this.awaited = new Set(coming.filter((variant) => isRival(record.start.scorers, variant)));
  }

  /** Takes a trial that has run. The last rival to arrive scores those that came before it, so none of them holds a job. */
  async arrive(variant: number, ended: Ended, score: () => Promise<void>): Promise<void> {
    if (this.awaited.delete(variant)) this.results.set(variant, ended);
    this.waiting.set(variant, score);
    if (this.awaited.size === 0) await this.scoreWaiting();
  }

  get hasWaiting(): boolean {
    return this.waiting.size > 0;
  }

  /** A rival that has not arrived by now counts as unfinished. */
  async scoreWaiting(): Promise<void> {
    // A host goes before its guests, which take the result from its event.
    const due = orderByName(this.record.start).flatMap((place) => this.waiting.get(place) ?? []);
    this.waiting.clear();
    for (const each of due) await each();
  }

  async findOutputs(variant: number): Promise<RivalOutputs> {
    const found: RivalOutputs = { outputs: new Map(), gaps: new Map(), fixtures: new Map() };
    for (const [scorer, { name, against, pairs }] of this.record.start.scorers.entries()) {
      if (pairs !== undefined) found.fixtures.set(name, await this.listFixtures(variant, scorer, pairs));
      const rival = against?.[variant] ?? variant;
      if (rival === variant) continue;
      const own = await this.findOutput(rival);
      if ('gap' in own) found.gaps.set(name, own.gap);
      else found.outputs.set(name, own.output);
    }
    return found;
  }

  private async listFixtures(variant: number, scorer: number, pairs: number): Promise<Fixture[]> {
    this.meetings[scorer] ??= drawMeetings(this.record.start, (this.group[0] as Trial).row, pairs);
    const fixtures: Fixture[] = [];
    for (const { host, guest } of this.meetings[scorer]) {
      if (host === variant)
        fixtures.push({ rival: guest, name: this.findName(guest), ...(await this.findOutput(guest)) });
      if (guest === variant)
        fixtures.push({ rival: host, name: this.findName(host), ...this.findShare(host, guest, scorer) });
    }
    return fixtures.sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  private findShare(host: number, guest: number, scorer: number): { share: number } | { gap: Gap } {
    const entry = listEntries(this.record.trials[this.findTrial(host)?.number ?? -1])?.[scorer];
    const game = entry?.games?.find(({ rival }) => rival === guest);
    return game ? { share: 1 - game.score } : { gap: entry && isGap(entry) ? entry : UNFINISHED };
  }

  private async findOutput(rival: number): Promise<{ output: Json } | { gap: Gap }> {
    const trial = this.findTrial(rival);
    const ended = this.results.get(rival) ?? (trial && this.record.trials[trial.number] && (await this.read(trial)));
    if (!ended) return { gap: UNFINISHED };
    this.results.set(rival, ended);
    if (isUnfinished(ended.result)) return { gap: UNFINISHED };
    if (ended.result.status === 'failed') return { output: null };
    return ended.lacksOutput ? { gap: UNFINISHED } : { output: ended.result.output };
  }

  private findTrial(variant: number): Trial | undefined {
    return this.group.find((trial) => trial.variant === variant);
  }

  private findName(variant: number): string {
    return this.record.start.variants[variant]?.name ?? '';
  }
}

export function isRival(scorers: SweepEvent['scorers'], variant: number): boolean {
  return scorers.some(({ against, pairs }) => pairs !== undefined || against?.includes(variant));
}

/** Whether a run was ended by something other than its plan, so that it cannot be scored. */
export function isUnfinished(result: RunResult): boolean {
  return result.status === 'interrupted' || couldNotRun(result);
}
