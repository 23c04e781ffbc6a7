import { SimAgentError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { oneLine, suggest } from '../base/text.js';
import type { FileRow } from '../dataset/files.js';
import { findColumn } from '../records/rows/columns.js';

/** A line of a user's table that names a trial, as one of labels or of overrides does. */
export class TrialLine {
  constructor(
    readonly row: FileRow,
    /** Those of the table, in words. */
    private readonly columns: string,
  ) {}

  fail(message: string): never {
    throw new SimAgentError(`${this.row.place}: ${message}`);
  }

  cell(column: string): string {
    return asText(findColumn(this.row.value, column)).trim();
  }

  requireCell(column: string): string {
    return this.cell(column) || this.fail(`this line has no ${column}. The columns are ${this.columns}.`);
  }

  /** The place of the name that a cell has, if it is among these. */
  find(column: string, names: Names): number | undefined {
    return names.find(this.requireCell(column));
  }

  choose(column: string, names: Names): number {
    const cell = this.cell(column);
    return (
      this.find(column, names) ??
      this.fail(`the sweep has no ${column} "${oneLine(cell, 80)}".${suggest(cell, names.list)}`)
    );
  }

  /** From 0. It may be blank where there is only one. */
  readRepeat(repeats: number): number {
    if (repeats > 1) this.requireCell('repeat');
    return (this.readCount('repeat') ?? 1) - 1;
  }

  /** Nothing, if it is blank. */
  readCount(column: string): number | undefined {
    const cell = this.cell(column);
    if (/^[1-9]\d{0,8}([.,]0+)?$/.test(cell)) return Number.parseInt(cell, 10);
    return cell === ''
      ? undefined
      : this.fail(`the ${column} "${oneLine(cell, 40)}" is not a whole number from 1. Mend it.`);
  }
}

/** Finds a name even as a spreadsheet or pandas has spelt it again, like 7 or 7.0 for 007. */
export class Names {
  private readonly exact: Map<string, number>;
  /** A spelling that stands for two names has no place. */
  private readonly loose = new Map<string, number | undefined>();

  constructor(readonly list: string[]) {
    this.exact = new Map(list.map((name, at) => [name, at]));
    for (const [at, name] of list.map(respell).entries()) this.loose.set(name, this.loose.has(name) ? undefined : at);
  }

  find(name: string): number | undefined {
    return this.exact.get(name) ?? this.loose.get(respell(name));
  }
}

function respell(name: string): string {
  const plain = name.trim().replace(/^'/, '').normalize().toLowerCase();
  return /^\d+([.,]0+)?$/.test(plain) ? plain.replace(/^0+(?=\d)|[.,]0+$/g, '') : plain;
}
