import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { trialNumber } from '../journal/grid.js';
import type { RunRecord } from '../journal/record.js';
import type { Schedule } from '../journal/schemas/sweep-events.js';
import { listRowFiles } from '../records/named-files.js';
import { readable } from '../records/readable.js';
import { wantedTrials } from '../records/reports/race-report.js';
import { withoutColumn } from '../records/rows/columns.js';
import { groupOf, type Row } from '../records/rows/row.js';
import { RowIndex } from '../records/rows/row-index.js';
import { findHome, groupsOfRow, type Trial } from '../records/rows/sweep-rows.js';
import { foldResult } from '../records/runs/result.js';
import { listProbings } from '../records/sweeps/probing.js';
import { readTrial } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { verifyTrial } from '../records/verify/verify-sweep.js';
import { Arrangement } from '../report/traces/arrangement.js';
import { foldTrace } from '../report/traces/read-trace.js';
import { deriveConclusions, recordCompiler } from '../runs/run-again.js';
import { NOT_NEEDED, NOT_STARTED, outlineTrial } from './cell-outlines.js';
import type { Judging } from './judging.js';
import type { Cell, CellOutline, Line, LineOutline, Transcript } from './page-data.js';
import type { NamePath } from './provenance.js';
import { trimTrace } from './run-opening.js';
import { listCallTexts } from './search-texts.js';
import type { LineSource } from './table/trial-table.js';

/** The lines of a sweep's table, each read from the record when it is asked for. */
export class SweepLines implements LineSource {
  readonly count: number;
  readonly columns: string[];
  /** Of the rows that it shows. */
  private readonly positions: number[];
  private readonly isWanted: (trial: number) => boolean;
  /** In a `why`: how many calls each rerun keeps. */
  private readonly keptCalls = new Map<number, number>();
  private readonly compilePlan = recordCompiler();
  private rowIndex: RowIndex | undefined;

  constructor(
    private readonly record: SweepRecord,
    private readonly judging: Judging,
    private readonly namePath: NamePath,
    /** Only so many of the rows are asked for. */
    private readonly mostRows?: number,
  ) {
    const { start, trials } = record;
    const leftOut = new Set(start.leftOut);
    this.positions = [...Array(start.rows).keys()].filter((position) => !leftOut.has(position));
    this.count = this.positions.length * start.repeats;
    this.columns = [...(start.by ?? []), ...(start.optimize ? ['split'] : []), ...(start.why ? ['calls kept'] : [])];
    for (const { kept, trials: own } of start.why ? listProbings(record).flatMap(({ probes }) => probes) : [])
      for (const trial of own) this.keptCalls.set(trial, kept);
    // A search runs only the trials that its scores call for.
    this.isWanted = start.why
      ? (trial) => this.keptCalls.has(trial)
      : start.optimize
        ? (trial) => trials[trial] !== undefined
        : wantedTrials(record);
  }

  outline(place: number): LineOutline {
    const { start } = this.record;
    const { row, repeat } = this.locate(place);
    const numbers = start.variants.map((_, variant) => trialNumber(start, { row, repeat, variant }));
    const groups = [
      ...(start.by ?? []).map((column) => groupOf(this.readRow(row), column, start.goldColumns)),
      ...(start.optimize ? [findSplit(row, start.optimize)] : []),
      ...(start.why ? [String(this.keptCalls.get(numbers[0] as number) ?? '')] : []),
    ];
    return { groups, trials: numbers.map((trial) => this.outlineCell(trial)) };
  }

  async read(place: number, variants: number[]): Promise<Line> {
    const group = this.listTrials(place);
    const { row, repeat } = group[0] as Trial;
    const trials: Cell[] = [];
    for (const trial of group) trials.push(await this.readCell(trial, variants.includes(trial.variant)));
    const files = listRowFiles({ input: withoutColumn(row.input, 'shots') });
    return {
      row: String(row.id),
      repeat,
      input: showInput(row),
      gold: row.gold,
      files,
      groups: this.outline(place).groups,
      trials,
    };
  }

  /** Nothing, if it has not begun or its events are damaged. */
  async readTranscript(place: number, variant: number): Promise<Transcript | null> {
    const trial = this.listTrials(place)[variant];
    const run = trial && this.record.trials[trial.number] && (await this.load(trial));
    return trial && run ? { trace: trimTrace(foldTrace(run)), judging: this.judging.readCalls(trial.number) } : null;
  }

  listRowTexts(place: number): string[] {
    const row = this.readRow(this.locate(place).row);
    return [String(row.id), showInput(row)];
  }

  /** A search goes through every trial, so this leaves the checking to whoever opens one. */
  async listTrialTexts(place: number, variant: number): Promise<string[]> {
    const { start, trials, store } = this.record;
    const number = trialNumber(start, { ...this.locate(place), variant });
    if (!trials[number] || !this.isWanted(number)) return [];
    const arranged = new Arrangement();
    const outputs: string[] = [];
    try {
      for (const { text, whole } of store.journal(number).lines()) {
        if (!whole || text.startsWith('{"seq":1,') || text.trim() === '') continue;
        const event = JSON.parse(text);
        arranged.add(event);
        if (event.type === 'output') outputs.push(readable(event.output?.value));
      }
      return [...outputs, ...listCallTexts(arranged), ...listCallTexts(this.judging.readCalls(number))];
    } catch {
      // The table names the damage.
      return [];
    }
  }

  private locate(place: number): { row: number; repeat: number } {
    const { repeats } = this.record.start;
    return { row: this.positions[Math.floor(place / repeats)] as number, repeat: place % repeats };
  }

  private readRow(position: number): Row {
    this.rowIndex ??= new RowIndex(this.record, this.mostRows);
    return this.rowIndex.read(position);
  }

  private listTrials(place: number): Trial[] {
    const { row, repeat } = this.locate(place);
    return groupsOfRow(this.record.start, this.readRow(row), row)[repeat] as Trial[];
  }

  private outlineCell(trial: number): CellOutline {
    const event = this.record.trials[trial];
    return !this.isWanted(trial) ? NOT_NEEDED : event ? outlineTrial(this.record.start, event) : NOT_STARTED;
  }

  /** Its output comes from its journal, which is the record, and any files that it has are held to that. */
  private async readCell(trial: Trial, withOutput: boolean): Promise<Cell> {
    const { record } = this;
    const [outline, event] = [this.outlineCell(trial.number), record.trials[trial.number]];
    const home = findHome(record);
    const cell = {
      ...outline,
      error: event?.error ?? undefined,
      output: '',
      journal: this.namePath(join(home, trial.path)),
    };
    if (!event || !withOutput || outline === NOT_NEEDED) return cell;
    let damage: string | undefined;
    let run: RunRecord | undefined;
    try {
      // The files of one that is under way lag behind its events.
      if (outline.status !== 'running') run = verifyTrial(record, trial);
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      // A page may be mailed, so it has no path of this machine.
      damage = error.message.replaceAll(join(home, '/'), '');
    }
    // A stored output is shown as it is, so only a missing one is worth deriving.
    if (!run || (!run.topology && !run.result)) run = await this.load(trial);
    const marks = damage ? [...cell.marks, 'record:damaged'] : cell.marks;
    return { ...cell, marks, damage, output: readable(run && foldResult(run).output) };
  }

  private async load(trial: Trial): Promise<RunRecord | undefined> {
    try {
      return await deriveConclusions(readTrial(this.record, trial), this.compilePlan);
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      return undefined;
    }
  }
}

/** Shots are the same in every row, and would hide what differs. */
function showInput({ scenario, input }: Row): string {
  return readable(scenario?.name ?? withoutColumn(input, 'shots'));
}

function findSplit(position: number, { split }: Schedule): string {
  return position < split.feedback ? 'feedback' : position < split.feedback + split.selection ? 'selection' : 'test';
}
