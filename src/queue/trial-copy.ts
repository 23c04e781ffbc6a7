import { fileError } from '../base/files.js';
import type { Compiled } from '../compiler/compiled.js';
import type { OutcomeEvent } from '../journal/events.js';
import { type FileRef, listFiles } from '../journal/files/file-ref.js';
import type { FileStore } from '../journal/files/file-store.js';
import type { RunRecord } from '../journal/record.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { type JournalLine, joinLines } from '../journal/source.js';
import { Spending } from '../journal/spending.js';
import type { TrialWriter } from '../journal/trials/trial-writer.js';
import { rewriteViews, Views } from '../journal/views/views.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import { foldTrial } from '../records/runs/ran-trial.js';
import { readRun } from '../records/runs/read-run.js';
import { foldResult } from '../records/runs/result.js';
import { hasOwnEnd } from '../runs/lost-state.js';
import { replayWorkersTrial } from '../sweep/engine/live-trials.js';
import type { RunTrial } from '../sweep/engine/trial.js';

/** The coordinator's copy of a trial's journal, in the sweep's store. */
export class JournalCopy {
  bytes: Buffer = Buffer.alloc(0);
  /** All that it has cost. What is live in it is what workers have sent since this was first read. */
  readonly spending: Spending;
  protected record: RunRecord | undefined;

  constructor(
    protected readonly start: SweepEvent,
    private readonly store: TrialWriter,
    private readonly number: number,
  ) {
    if (store.has(number)) {
      this.record = readRun(store.journal(number));
      this.bytes = Buffer.from(joinLines(this.record.source));
    }
    this.spending = this.record?.spending.carriedOver() ?? new Spending();
  }

  listOutcomes(): OutcomeEvent[] {
    return [...(this.record?.effects.values() ?? [])].filter((event) => event.type === 'outcome');
  }

  get hasEnded(): boolean {
    return this.record !== undefined && hasOwnEnd(this.record);
  }

  /** When this returns, Redis may forget the journal. One that does not go on from this copy is out of date. */
  async update(bytes: Buffer | null): Promise<void> {
    if (!bytes || bytes.length <= this.bytes.length || !this.bytes.equals(bytes.subarray(0, this.bytes.length))) return;
    const { number } = this;
    const { address } = this.store.journal(number);
    const texts = bytes.toString().split('\n').slice(0, -1);
    const file = `${address}, from a worker`;
    const lines = (): JournalLine[] => texts.map((text, at) => ({ text, bytes: 0, whole: true, file, number: at + 1 }));
    const held = this.record?.tail.seq ?? 0;
    // It is checked before any of it is stored.
    this.record = readRun({ address, file, lines }, (event) => {
      if (event.seq <= held) return;
      // What a worker sent before another took over is still live.
      if (event.type !== 'resume') this.spending.addEvent(event);
      else if (event.startsOver) this.spending.startOver();
    });
    try {
      this.store.append(
        number,
        texts.slice(held).map((text) => `${text}\n`),
      );
      await this.store.sync();
      if (this.start.transcripts) rewriteViews(this.record, new Views(address, {}));
    } catch (error) {
      throw fileError('write to', address, error);
    }
    this.bytes = bytes;
  }
}

/** The same for a trial that is to be scored. */
export class TrialCopy extends JournalCopy {
  constructor(
    start: SweepEvent,
    store: TrialWriter,
    private readonly compiled: Compiled,
    private readonly trial: Trial,
  ) {
    super(start, store, trial.number);
  }

  /** All that a worker may need to go on with it: its input's, and those that its hooks and tools have given. */
  listFiles(store: FileStore): FileRef[] {
    const values = this.listOutcomes().map(({ value }) => value);
    return listFiles([this.trial.row.input, values]).filter((file) => store.has(file));
  }

  readonly replay: RunTrial = async () => {
    const record = this.record as RunRecord;
    await replayWorkersTrial(record, this.start, this.trial, this.compiled);
    const result = foldResult(record);
    return foldTrial(record, { ...result, usage: this.spending.toUsage(result.usage.invalidReplies) });
  };
}
