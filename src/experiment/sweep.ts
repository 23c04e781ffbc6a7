import { setMaxListeners } from 'node:events';
import { DivergenceError, JournalError, messageOf, SimAgentError, Stop } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { type JournalWriter, writeFailure } from '../journal/writer.js';
import { jobsFor, type Model } from '../models/model.js';
import type { Store } from '../runner/effect.js';
import { Interrupts } from '../runner/interrupts.js';
import type { Surroundings } from '../runner/setup.js';
import type { Cap } from './cap.js';
import { GroupStore } from './group-store.js';
import { reportOf, type SweepReport } from './report.js';
import type { Panel } from './scoring/score-trial.js';
import { groupsOf, type Slot, type SweepRecord, trialCount } from './sweep-record.js';
import { writeTables } from './tables.js';
import { type Conduct, settleTrial } from './trial.js';

export interface SweepProgress {
  /** The trials that have ended, scored or not, and all that there are. */
  done: number;
  trials: number;
  unfinished: number;
  costUsd: number;
  /** Only on a queue: how many trials each worker has ended. */
  workers?: Record<string, number>;
}

export interface SweepControl {
  /** How many trials run at once. The default is 1. */
  jobs?: number;
  /** Ends the sweep as `interrupted`. */
  signal?: AbortSignal;
  /** Is told of each trial that ends, and cannot affect the sweep. */
  onProgress?: (progress: SweepProgress) => void;
}

/** A trial that is still to be settled, with the stores that it may draw on. */
export type Pending = [Slot, Store[]];

/** Has trials run elsewhere, and gives each back once its journal is here. */
export interface Dispatcher {
  readonly workers: Record<string, number>;
  dispatch(pending: Iterator<Pending>, signal: AbortSignal): { next(): Promise<IteratorResult<Pending>> };
  close(): Promise<void>;
}

/** All that it takes to bring a sweep to its end. */
export interface Sweep {
  record: SweepRecord;
  journal: JournalWriter;
  panel: Panel;
  /** Those that the plans call. */
  models: Model[];
  cap: Cap;
  surroundings: Surroundings;
  /** What the judges have said before. */
  judged?: Store;
  /** Nothing, for a trial that is to stay unfinished. */
  conductOf(slot: Slot): Conduct | undefined;
  /** Gives a group's store what its trials have paid for before. */
  warm?(group: Slot[], store: GroupStore): void;
  dispatcher?: Dispatcher;
}

/** Settles each trial that is not finished, and ends and closes the journal. */
export async function carryOut(sweep: Sweep, control: SweepControl): Promise<SweepReport> {
  const { record, journal } = sweep;
  try {
    const stop = await settleAll(sweep, control);
    const report = reportOf(record, stop);
    try {
      const { digest, status } = report;
      journal.append({
        digest,
        error: stop?.message ?? null,
        reason: status === 'completed' ? null : (stop?.reason ?? 'unfinished'),
        status,
        time: Date.now(),
        type: 'end',
      });
      journal.flush();
      await writeTables(record, report);
      return report;
    } catch (error) {
      return {
        ...report,
        status: 'failed',
        error: [report.error, (error instanceof Stop ? error : writeFailure(record.folder, error)).message]
          .join(' ')
          .trim(),
      };
    }
  } finally {
    journal.close();
  }
}

async function settleAll(sweep: Sweep, { jobs, signal: outer, onProgress }: SweepControl): Promise<Stop | undefined> {
  const { record, journal, panel, cap, judged, dispatcher } = sweep;
  const halt = new AbortController();
  const signal = outer ? AbortSignal.any([outer, halt.signal]) : halt.signal;
  setMaxListeners(0, signal);
  const interrupts = new Interrupts(signal);
  const progress = {
    done: record.trials.filter((trial) => trial?.scores).length,
    trials: trialCount(record.start),
    unfinished: 0,
  };
  const pending = pendingSlots(sweep);
  const ready = dispatcher?.dispatch(pending, signal) ?? pending;
  const failures: unknown[] = [];

  const settle = async (slot: Slot, stores: Store[]): Promise<void> => {
    const conduct = sweep.conductOf(slot);
    if (!conduct) return;
    const surroundings = { ...sweep.surroundings, signal, meter: cap, stores };
    const trial = await settleTrial(slot, conduct, panel, surroundings, {
      journal,
      stores: judged ? [judged, ...stores] : stores,
    });
    record.trials[slot.trial] = trial;
    journal.append(trial);
    journal.write();
    progress.done += 1;
    if (!trial.scores) progress.unfinished += 1;
    if (onProgress)
      tell(onProgress, {
        ...progress,
        costUsd: cap.spentUsd,
        ...(dispatcher && { workers: { ...dispatcher.workers } }),
      });
  };
  const work = async (): Promise<void> => {
    try {
      while (!signal.aborted && !cap.stop) {
        const next = await ready.next();
        if (next.done) return;
        await settle(...next.value);
        await interrupts.breathe();
      }
    } catch (error) {
      failures.push(error);
      halt.abort();
    }
  };
  await Promise.all(
    Array.from({ length: Math.min(jobsFor([...sweep.models, ...panel.models], jobs), progress.trials) }, work),
  );
  await dispatcher?.close().catch((error: unknown) => failures.push(error));
  pending.return(undefined);
  interrupts.close();

  const [failure] = failures;
  if (failure instanceof JournalError || failure instanceof DivergenceError) throw failure;
  if (failure)
    return failure instanceof Stop
      ? failure
      : new Stop(
          'failed',
          failure instanceof SimAgentError ? 'journal_error' : 'internal_error',
          messageOf(failure),
          failure,
        );
  if (signal.reason instanceof Stop) return signal.reason;
  return signal.aborted ? new Stop('interrupted', 'interrupted', 'It was interrupted.') : cap.stop;
}

function* pendingSlots({ record, surroundings, warm }: Sweep): Generator<Pending, undefined> {
  for (const group of groupsOf(record)) {
    const slots = group.filter(({ trial }) => !record.trials[trial]?.scores);
    const store = group.length > 1 && slots.length > 0 ? new GroupStore() : undefined;
    if (store) warm?.(group, store);
    const stores = [...(surroundings.stores ?? []), ...(store ? [store] : [])];
    for (const slot of slots) yield [slot, stores];
  }
}
