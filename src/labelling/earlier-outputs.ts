// A label with no hash is for the outputs of the sweep that first had it.

import { JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { DescribedScorer, LabelLine } from '../journal/schemas/score-shapes.js';
import type { Row } from '../records/rows/row.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { TrialOutputs } from './trial-outputs.js';

/** The sweep whose outputs the labels were written for: the parent of a fork, or the sweep of a rescoring. */
export type Earlier = { read(): SweepRecord; isParent: boolean };

/** A fork goes on from a damaged sweep too, whose outputs are then unknown. */
export function openEarlier({ read, isParent }: Earlier): EarlierOutputs | undefined {
  try {
    return new EarlierOutputs(new TrialOutputs(read()), isParent);
  } catch (error) {
    if (error instanceof JournalError) return undefined;
    throw error;
  }
}

export class EarlierOutputs {
  /** Whether it may lack some of the rows that were labelled. */
  readonly isPart: boolean;
  private readonly positions: Map<string, number>;
  private readonly hashes = new Map<string, string | undefined>();

  constructor(
    private readonly outputs: TrialOutputs,
    readonly isParent: boolean,
  ) {
    const { scorers, wholeRows, forkedFrom } = outputs.record.start;
    this.isPart = wholeRows !== undefined || forkedFrom !== undefined;
    this.positions = new Map(outputs.rows.map(({ id }, at) => [String(id), at]));
    for (const { name, labelLines = [] } of scorers)
      for (const line of labelLines) this.hashes.set(identifyLine(name, line), line.output);
  }

  hasSameInput({ id, input }: Row): boolean {
    return hashJson(this.outputs.rows[this.positions.get(String(id)) ?? -1]?.input ?? null) === hashJson(input);
  }

  /** The hash that it had for the same line, or else for a fork that of its own output. */
  findHash(scorer: DescribedScorer, { id }: Row, line: LabelLine, rival: string | undefined): string | undefined {
    const row = this.positions.get(String(id));
    if (row === undefined) return undefined;
    const known = this.hashes.get(identifyLine(scorer.name, { ...line, row }));
    if (known || !this.isParent) return known;
    const names = this.outputs.record.start.variants.map(({ name }) => name);
    const variants = [line.variant, rival ?? []].flat().map((name) => names.indexOf(name));
    return this.outputs.read(row, line.repeat, variants, scorer)?.hash;
  }
}

function identifyLine(scorer: string, { variant, row, repeat, label }: LabelLine): string {
  return JSON.stringify([scorer, variant, row, repeat, label]);
}
