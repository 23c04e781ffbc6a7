import { join } from 'node:path';
import { DivergenceError } from '../base/errors.js';
import { roundFloatNoise } from '../base/json.js';
import type { Compiled } from '../compiler/compiled.js';
import type { JournalEvent } from '../journal/events.js';
import type { RunRecord } from '../journal/record.js';
import { readRecord } from '../journal/record.js';
import { listedPart } from '../models/prices.js';
import { writeResult } from '../records/result.js';
import type { SweepRecord, Trial } from '../records/sweep-record.js';
import { replayRecord } from '../runs/replay.js';
import { journalBytes, receiveJournal } from '../runs/transfer.js';
import { hasBegun } from '../sweep/live-trials.js';
import type { RunTrial } from '../sweep/trial.js';
import { checkPlace } from '../sweep/trial-replay.js';

/** The coordinator's copy of a trial's journal. */
export class TrialCopy {
  readonly folder: string;
  bytes: Buffer = Buffer.alloc(0);
  costUsd = 0;
  /** The part of that which came from list prices. */
  listedUsd = 0;
  /** What workers have sent to a provider since this was first read. */
  private live = { liveCalls: 0, liveCostUsd: 0 };
  private record: RunRecord | undefined;

  constructor(
    private readonly sweep: SweepRecord,
    private readonly compiled: Compiled,
    private readonly trial: Trial,
  ) {
    this.folder = join(sweep.folder, trial.path);
    if (!hasBegun(this.folder)) return;
    this.record = readRecord(this.folder, this.count);
    this.bytes = journalBytes(this.folder).subarray(0, this.record.tail.bytes);
    this.live = { liveCalls: 0, liveCostUsd: 0 };
  }

  get isCompleted(): boolean {
    return this.record?.end?.status === 'completed';
  }

  /** When this returns, Redis may forget the journal. */
  async update(bytes: Buffer | null): Promise<void> {
    if (!bytes || bytes.length <= this.bytes.length) return;
    this.record = await receiveJournal(this.folder, bytes, this.compiled, this.count);
    this.bytes = bytes;
  }

  /** A replay against the coordinator's own plan gives the result, and proves that the worker ran that plan. */
  readonly replay: RunTrial = async ({ observers }) => {
    const record = this.record as RunRecord;
    try {
      checkPlace(record.start, this.sweep.start, this.trial);
      const { result, scenario } = await replayRecord(record, { observers, plan: this.compiled.plan });
      Object.assign(result.usage, this.live);
      writeResult(result, scenario?.files());
      return result;
    } catch (error) {
      throw error instanceof DivergenceError
        ? new DivergenceError(`The trial ${this.folder} came from a worker, and diverges: ${error.message}`)
        : error;
    }
  };

  /** Counts what an event cost, unless an earlier copy had it. */
  private readonly count = (event: JournalEvent): void => {
    if (!('usage' in event) || !event.usage || event.seq <= (this.record?.tail.seq ?? 0)) return;
    this.costUsd = roundFloatNoise(this.costUsd + event.usage.costUsd);
    this.listedUsd = roundFloatNoise(this.listedUsd + listedPart(event.usage));
    if ('reused' in event) return;
    this.live.liveCalls += Number(event.type === 'outcome');
    this.live.liveCostUsd = roundFloatNoise(this.live.liveCostUsd + event.usage.costUsd);
  };
}
