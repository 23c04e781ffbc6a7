import { findWriter } from '../journal/lock.js';
import { SweepFollower } from '../records/sweeps/follow-sweep.js';
import { skimSweep } from '../records/sweeps/skim-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Writer } from '../report/listing.js';
import { RUNNING } from './cell-outlines.js';
import { Judging } from './judging.js';
import type { SweepOpening } from './page-data.js';
import type { NamePath } from './provenance.js';
import { SweepLines } from './sweep-lines.js';
import { makeSweepOpening } from './sweep-opening.js';
import { PAGE_LINES } from './table/trial-table.js';

/** A sweep as it stood at one moment. */
export type SweepView = { record: SweepRecord; writer: Writer; opening: SweepOpening; lines: SweepLines };

/** Each view costs only the events that are new, and the report. */
export class SweepViews {
  private following: { follower: SweepFollower; judging: Judging } | undefined;

  constructor(
    private readonly folder: string,
    private readonly namePath: NamePath,
  ) {}

  /** Calls must not overlap. */
  async read(): Promise<SweepView> {
    const writer = findWriter(this.folder);
    const following = this.following?.follower.isOutdated === false ? this.following : this.begin();
    // After an error, it starts anew.
    this.following = undefined;
    const record = await following.follower.readOn();
    this.following = following;
    if (writer && !record.end) markRunning(record);
    return this.makeView(record, writer, following.judging);
  }

  /** For a large sweep that has ended: a view that has only its opening, and the first page of its table with no filter. */
  skim(): SweepView | undefined {
    const record = skimSweep(this.folder, PAGE_LINES);
    return record && this.makeView(record, undefined, new Judging(this.folder), PAGE_LINES);
  }

  private begin(): { follower: SweepFollower; judging: Judging } {
    const judging = new Judging(this.folder);
    return { follower: new SweepFollower(this.folder, judging.add), judging };
  }

  private makeView(record: SweepRecord, writer: Writer, judging: Judging, mostRows?: number): SweepView {
    const lines = new SweepLines(record, judging, this.namePath, mostRows);
    return { record, writer, lines, opening: makeSweepOpening(record, writer, lines.columns, this.namePath) };
  }
}

/** A reader alone takes a trial without scores for killed. */
function markRunning({ trials }: SweepRecord): void {
  trials.forEach((event, trial) => {
    if (event?.reason === 'killed') trials[trial] = { ...event, reason: RUNNING, error: null };
  });
}
