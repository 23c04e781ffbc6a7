import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError, MEGABYTE } from '../base/files.js';
import { roundFloatNoise } from '../base/json.js';
import { Stop } from '../base/stop.js';
import { LEDGER_FILE } from './format.js';
import { wholeLinesFrom } from './lines.js';

type LedgerEntry = { time: number; costUsd: number; model: string };

const MAX_LEDGER_MEGABYTES = 256;

/** What all the runs in one journal directory have spent, and when. Any number of processes may append to it. */
export class Ledger {
  private readonly file: string;
  private bytesRead = 0;
  private readonly times: number[] = [];
  /** What had been spent before each entry, and after the last. */
  private readonly totals = [0];

  constructor(journalDir: string) {
    this.file = join(journalDir, LEDGER_FILE);
  }

  add(model: string, costUsd: number): void {
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      appendFileSync(this.file, `${JSON.stringify({ time: Date.now(), costUsd, model } satisfies LedgerEntry)}\n`);
    } catch (error) {
      throw fileError('write to', this.file, error);
    }
  }

  spentInLast(windowMs: number): number {
    this.catchUp();
    const since = Date.now() - windowMs;
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.times[middle] as number) < since) low = middle + 1;
      else high = middle;
    }
    return roundFloatNoise((this.totals.at(-1) as number) - (this.totals[low] as number));
  }

  private catchUp(): void {
    const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= this.bytesRead) return;
    if (size > MAX_LEDGER_MEGABYTES * MEGABYTE)
      throw new Stop(
        'journal_error',
        `${this.file} is larger than the limit of ${MAX_LEDGER_MEGABYTES} MB. Remove its older lines.`,
      );
    const bytes = wholeLinesFrom(this.file, this.bytesRead);
    this.bytesRead += bytes.length;
    for (const line of bytes.toString().split('\n')) this.count(line);
  }

  private count(line: string): void {
    try {
      // A line that a full disk tore runs on into the next.
      const { time, costUsd }: LedgerEntry = JSON.parse(line.slice(line.lastIndexOf('{')));
      if (!Number.isFinite(time) || !Number.isFinite(costUsd)) return;
      this.times.push(Math.max(time, this.times.at(-1) ?? 0));
      this.totals.push((this.totals.at(-1) as number) + costUsd);
    } catch {
      // Soft limits are no reason to stop a run over one line.
    }
  }
}
