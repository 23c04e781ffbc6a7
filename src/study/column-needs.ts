import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { suggest } from '../base/text.js';
import { labelProblem } from '../records/labels/column.js';
import { groupingColumns } from '../records/rows/grouping.js';
import type { Row } from '../records/rows/row.js';
import { cellOf, groupOf, scorerInputOf } from '../records/rows/row.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { readRows } from '../records/rows/sweep-rows.js';
import type { Method } from '../scoring/method.js';
import type { Scorers } from '../scoring/score-trial.js';
import { listHiddenColumns, listLabelColumns } from '../scoring/score-trial.js';
import type { Analysis } from './analysis.js';
import { UnreadableGolds } from './unreadable-golds.js';

/** Holds rows to what the scorers and the report need of them. */
export class ColumnNeeds {
  private readonly labels: string[];
  private readonly ofScorers: NonNullable<Method['rowNeeds']>[];
  /** A column that no row has is misspelt. If it was to be hidden, the real one would reach the prompts. */
  private readonly unseen: Set<string>;
  private columns: string[] | undefined;

  constructor(
    scorers: Scorers,
    private readonly analysis: Analysis,
    private readonly goldColumns: string[],
    hidden: string[] = [],
  ) {
    this.labels = listLabelColumns(scorers);
    this.ofScorers = scorers.list.flatMap(({ method }) => method.rowNeeds ?? []);
    this.unseen = new Set([...hidden, ...listHiddenColumns(scorers), ...groupingColumns(analysis)]);
  }

  problemWith(row: Row): string | undefined {
    const { goldColumns } = this;
    const { cluster } = this.analysis;
    this.columns ??= [row.input, row.hidden].flatMap((part) => (isObject(part) ? Object.keys(part) : []));
    for (const name of this.unseen) if (cellOf(row, name, goldColumns) !== undefined) this.unseen.delete(name);
    if (cluster !== undefined && groupOf(row, cluster, goldColumns) === '')
      return `this row has no ${cluster}, so it belongs to no cluster.${this.unseen.has(cluster) ? suggest(cluster, this.columns) : ' Fill it in.'}`;
    const ofScorers = this.ofScorers.map(({ column, findProblem }) => {
      const problem = findProblem(scorerInputOf(row, []));
      return problem && this.columns && cellOf(row, column, []) === undefined
        ? `this row has no ${column}.${suggest(column, this.columns)}`
        : problem;
    });
    return [...this.labels.map((name) => labelProblem(row, name, goldColumns)), ...ofScorers].find(Boolean);
  }

  checkAllWereSeen(source: string): void {
    const [name] = this.unseen;
    if (name === undefined) return;
    const uses = {
      labels: this.labels,
      by: this.analysis.by ?? [],
      criteria: this.ofScorers.map(({ column }) => column),
    };
    const [option = 'hide'] = Object.entries(uses).find(([, columns]) => columns.includes(name)) ?? [];
    throw new SimAgentError(
      `(${option} ${name}): no row of ${source} has a column "${name}".${suggest(name, this.columns ?? [])}`,
    );
  }
}

/** Holds the rows that a sweep recorded to what these scorers need of them. Gives the positions of those to leave out. */
export function checkRecordedRows(
  record: SweepPlace,
  scorers: Scorers,
  analysis: Analysis,
  skipsUnreadable?: boolean,
): number[] {
  const golds = new UnreadableGolds(scorers, skipsUnreadable);
  const leftOut: number[] = [];
  let position = 0;
  const needs = new ColumnNeeds(scorers, analysis, record.start.goldColumns);
  for (const row of readRows(record)) {
    const isReadable = golds.admits(row.gold, `In the row ${row.id}`);
    if (!isReadable) leftOut.push(position);
    position += 1;
    const problem = isReadable && needs.problemWith(row);
    if (problem) throw new SimAgentError(`In the row ${row.id} of ${record.folder}: ${problem}`);
  }
  golds.check(record.folder);
  needs.checkAllWereSeen(record.folder);
  return leftOut;
}
