import { setMaxListeners } from 'node:events';
import PQueue from 'p-queue';
import { DivergenceError, JournalError, messageOf, SimAgentError } from '../../base/errors.js';
import { Drain, Interrupts, stopIn } from '../../base/interrupts.js';
import type { Json } from '../../base/json.js';
import { Stop, type StopReason } from '../../base/stop.js';
import type { RecordedEffects } from '../../effects/effect.js';
import type { RunServices } from '../../effects/services.js';
import type { GroupStore } from '../../effects/stores/group-store.js';
import { makeParentStores, makeRelatedStores } from '../../effects/stores/parent-store.js';
import type { Store } from '../../effects/stores/store.js';
import type { OutcomeEvent } from '../../journal/events.js';
import type { RunRecord } from '../../journal/record.js';
import type { Curve, TrialEvent } from '../../journal/schemas/sweep-events.js';
import type { JournalWriter } from '../../journal/writer.js';
import { scorerInputOf } from '../../records/rows/row.js';
import type { Trial } from '../../records/rows/sweep-rows.js';
import { makeTrialEvent, type RanTrial } from '../../records/runs/ran-trial.js';
import { findCurve } from '../../records/scores/pools.js';
import { listLabelColumns, type Scorers, type ScoringSetup } from '../../scoring/score-trial.js';
import { type EnvironmentSource, makeEnvironmentScoring, placeRequest } from './environment-scoring.js';
import { AlikeStop, type FailureStreaks } from './failure-streaks.js';
import type { Rivals } from './rivals.js';
import type { SweepBudget } from './sweep-budget.js';
import { type RunTrial, settleTrial } from './trial.js';

/** A trial that is still to be run and scored. */
export interface TrialTask {
  trial: Trial;
  run: RunTrial;
  /** What it shares with the trials that have its seed. */
  groupStore?: GroupStore;
  /** In a fork, what the trials with its seed paid for before. */
  inherited?: OutcomeEvent[];
  /** The same of the sweep's relatives. */
  related?: OutcomeEvent[];
  /** In a fork that resumes a sweep, that sweep's part of them. */
  continued?: OutcomeEvent[];
  /** For a rerun: what it keeps of its subject. These go first. */
  kept?: Store[];
  /** What its scorers got before a resume. */
  recorded?: RecordedEffects;
  rivals?: Rivals;
  overrides?: ScoringSetup['overrides'];
  /** It has run elsewhere, and met a fault that every trial would. */
  isFatal?: boolean;
  /** Who ran it, if that was elsewhere. */
  worker?: string;
}

export interface EngineSetup {
  /** Takes each trial's scores, and what its judges said. */
  journal: JournalWriter;
  scorers: Scorers;
  curves: Curve[] | undefined;
  budget: SweepBudget;
  /** What every trial is given. */
  services: RunServices;
  /** What the judges have said before. */
  judged?: Store;
  /** Is told how each trial ends, and may have the next one wait. */
  streaks?: FailureStreaks;
  /** Why a trial that has run must not be scored, if it must not. A lesser problem goes into its notes. */
  findProblem?(trial: Trial, ran: RanTrial): string | undefined;
  /** The plan by which to make a trial's environment again, if the user has given their word for one. */
  findPlan(trial: Trial, record: RunRecord): EnvironmentSource | undefined;
  isRescoring?: boolean;
  /** How many trials run at once. */
  jobs: number;
  signal?: AbortSignal;
  onSettled(event: TrialEvent, output: Json): void;
}

/** Runs, scores and journals any stream of trials. A sweep and a rescoring differ only in the stream. */
export class TrialEngine {
  /** Aborts when the caller's signal does, and when a trial or the stream of tasks throws. */
  readonly signal: AbortSignal;
  private readonly halting = new AbortController();
  private readonly failures: unknown[] = [];
  /** The rows and repeats in which a trial has run, and waits for its rivals. */
  private readonly incomplete = new Set<Rivals>();
  private fatal: Stop | undefined;
  /** What every trial is given, but for its stores. */
  private readonly services: RunServices;

  constructor(private readonly setup: EngineSetup) {
    this.signal = AbortSignal.any([this.halting.signal, ...(setup.signal ? [setup.signal] : [])]);
    setMaxListeners(0, this.signal);
    const { stores: _, sweep, ...services } = setup.services;
    const onFatal = ({ reason }: Stop): void => this.stopAtFatal(reason);
    this.services = { ...services, signal: this.signal, budget: setup.budget, sweep: { ...sweep, onFatal } };
  }

  /** Takes a task whenever there is room for one, until there are no more or the engine stops. It may be called again. */
  async run(tasks: Iterable<TrialTask> | AsyncIterable<TrialTask>): Promise<void> {
    const pool = new PQueue({ concurrency: this.setup.jobs });
    const interrupts = new Interrupts(this.signal);
    try {
      for await (const task of this.isStopped ? [] : tasks) {
        pool.add(() => this.follow(task));
        await interrupts.yieldToEventLoop();
        while (pool.pending >= pool.concurrency || (pool.pending > 0 && this.setup.streaks?.holdsBack()))
          await new Promise((resolve) => pool.once('next', () => resolve(null)));
        if (this.isStopped) break;
      }
    } catch (error) {
      this.fail(error);
    }
    await pool.onIdle();
    // After a stop their rivals never come, and only their own events can say what these trials met.
    for (const rivals of this.incomplete) await rivals.scoreWaiting().catch((error: unknown) => this.fail(error));
    this.incomplete.clear();
    interrupts.close();
  }

  /** Stops all the trials, for a fault of a journal, the queue or sim-agent itself, or because they fail alike. */
  fail(error: unknown): void {
    this.failures.push(error);
    this.halting.abort(error instanceof AlikeStop ? new Drain() : undefined);
  }

  /** Why the engine stopped early, if it did. Throws if a journal was damaged or diverged. */
  stopReason(): Stop | undefined {
    const [failure] = this.failures;
    if (failure instanceof JournalError || failure instanceof DivergenceError) throw failure;
    if (failure instanceof Stop) return failure;
    if (failure)
      return new Stop(
        failure instanceof SimAgentError ? 'journal_error' : 'internal_error',
        messageOf(failure),
        failure,
      );
    if (this.signal.aborted) return stopIn(this.signal) ?? new Stop('interrupted', 'It was interrupted.');
    return this.fatal ?? this.setup.budget.stop;
  }

  get isStopped(): boolean {
    return this.signal.aborted || this.fatal !== undefined || this.setup.budget.stop !== undefined;
  }

  /** For calls that belong to no plan, like those of judges. They go into the sweep's own journal. */
  outside(stores = this.setup.services.stores ?? []): Pick<ScoringSetup, 'journal' | 'services'> {
    const { journal, judged } = this.setup;
    return { journal, services: this.servicesWith(judged ? [judged, ...stores] : stores) };
  }

  private stopAtFatal(reason: StopReason): void {
    this.fatal ??= new Stop(reason, 'It stopped at a fault that every trial would meet.');
  }

  private servicesWith(stores: Store[]): RunServices {
    return { stores, ...this.services };
  }

  private async follow(task: TrialTask): Promise<void> {
    this.setup.streaks?.begin();
    await this.settle(task).catch((error: unknown) => this.fail(error));
    this.setup.streaks?.end();
  }

  private async settle(task: TrialTask): Promise<void> {
    const { trial, run, groupStore, inherited, related, continued, recorded, rivals, overrides, isFatal, worker } =
      task;
    const { journal, scorers, onSettled, services: shared } = this.setup;
    const stores = [
      ...(task.kept ?? []),
      ...makeParentStores(continued, true),
      ...makeParentStores(inherited),
      ...(shared.stores ?? []),
      ...(groupStore ? [groupStore] : []),
      ...makeRelatedStores(related),
    ];
    const services = this.servicesWith(stores);
    const { gold, input } = trial.row;
    const inEnvironment = makeEnvironmentScoring(scorers, () => ({
      gold,
      input: scorerInputOf(trial.row, listLabelColumns(scorers)),
    }));
    const ran = await run(inEnvironment ? { ...services, scoring: inEnvironment } : services);
    const scoring = { recorded, overrides, curve: findCurve(this.setup, trial.variant), ...this.outside(stores) };
    if (ran.ended) {
      const { event, record } = ran.ended;
      scoring.services.ended = {
        event,
        isRescored: this.setup.isRescoring === true,
        findRequest: () => placeRequest(this.setup.findPlan(trial, record), input),
      };
    }
    if (isFatal) this.stopAtFatal('model_error');
    const score = async (): Promise<void> => {
      const error = this.setup.findProblem?.(trial, ran);
      const event = error
        ? { ...makeTrialEvent(trial.number, ran), reason: 'files_unseen', error }
        : await settleTrial(trial, ran, scorers, scoring, rivals);
      journal.append(event);
      journal.write();
      this.setup.streaks?.note(trial, event, worker);
      onSettled(event, ran.result.output);
    };
    if (!rivals) return score();
    await rivals.arrive(trial.variant, ran, score);
    if (rivals.hasWaiting) this.incomplete.add(rivals);
    else this.incomplete.delete(rivals);
  }
}
