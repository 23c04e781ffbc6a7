import { readFileSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listSources, writeCopies } from '../../api/archive.js';
import { writeResult } from '../../api/execute.js';
import { replayRecord } from '../../api/replay.js';
import { DivergenceError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { tidy } from '../../base/json.js';
import type { Compiled } from '../../compiler/compile.js';
import { EVENTS_FILE } from '../../journal/format.js';
import type { RunRecord } from '../../journal/record.js';
import { readRecord } from '../../journal/record.js';
import { Views } from '../../journal/views.js';
import { hasBegun } from '../live-trials.js';
import { checkPlace } from '../replay-sweep.js';
import type { Slot, SweepRecord } from '../sweep-record.js';
import type { Conduct } from '../trial.js';

/** The coordinator's copy of a trial's journal. */
export class TrialCopy {
  readonly folder: string;
  bytes: Buffer = Buffer.alloc(0);
  costUsd = 0;

  /** What workers have sent to a provider since this was first read. */
  private readonly live = { liveCalls: 0, liveCostUsd: 0 };

  private record: RunRecord | undefined;

  constructor(
    private readonly sweep: SweepRecord,
    private readonly compiled: Compiled,
    private readonly slot: Slot,
  ) {
    this.folder = join(sweep.folder, slot.path);
    if (hasBegun(this.folder))
      this.bytes = readFileSync(join(this.folder, EVENTS_FILE)).subarray(0, this.read().tail.bytes);
    Object.assign(this.live, { liveCalls: 0, liveCostUsd: 0 });
  }

  get isCompleted(): boolean {
    return this.record?.end?.status === 'completed';
  }

  /** The journal is on the disk for good when this returns, so Redis may then forget it. */
  async update(bytes: Buffer | null): Promise<void> {
    if (!bytes || bytes.length <= this.bytes.length) return;
    const file = join(this.folder, EVENTS_FILE);
    try {
      await mkdir(this.folder, { recursive: true });
      writeCopies(this.folder, this.compiled, { type: 'start', sources: listSources(this.compiled) });
      await writeFile(`${file}.partial`, bytes, { flush: true });
      await rename(`${file}.partial`, file);
      this.bytes = bytes;
      this.read();
    } catch (error) {
      throw fileError('write to', this.folder, error);
    }
  }

  /** A replay against the coordinator's own plan gives the result, and proves that the worker ran that plan. */
  readonly conduct: Conduct = async (observers) => {
    const record = this.record as RunRecord;
    try {
      checkPlace(record.start, this.sweep.start, this.slot);
      const ran = await replayRecord(record, { ...observers, plan: this.compiled.plan });
      Object.assign(ran.result.usage, this.live);
      return writeResult(ran);
    } catch (error) {
      throw error instanceof DivergenceError
        ? new DivergenceError(`The trial ${this.folder} came from a worker, and diverges: ${error.message}`)
        : error;
    }
  };

  private read(): RunRecord {
    const countedUpTo = this.record?.tail.seq ?? 0;
    const views = new Views(this.folder, this.sweep.start.transcripts);
    try {
      this.record = readRecord(this.folder, (event) => {
        views.add(event, event.seq);
        if (!('usage' in event) || !event.usage || event.seq <= countedUpTo) return;
        this.costUsd = tidy(this.costUsd + event.usage.costUsd);
        if (!('reused' in event))
          Object.assign(this.live, {
            liveCalls: this.live.liveCalls + Number(event.type === 'outcome'),
            liveCostUsd: tidy(this.live.liveCostUsd + event.usage.costUsd),
          });
      });
    } finally {
      views.close();
    }

    return this.record;
  }
}
