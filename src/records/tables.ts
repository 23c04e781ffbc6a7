import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import fse from 'fs-extra';
import { asText, type Json, type JsonObject } from '../base/json.js';
import { replay } from '../runs/replay.js';
import { groupingColumns } from '../study/analysis.js';
import { wantedTrials } from '../sweep/race.js';
import { numberIn } from '../syntax/form.js';
import { storedResult } from './result.js';
import { cellOf } from './row.js';
import { findHome, readGroups, type SweepRecord, type Trial } from './sweep-record.js';

const BATCH_CHARACTERS = 256 * 1024;

/** Writes the views of a sweep: `report.json`, `trials.jsonl` and `trials.csv`. */
export async function writeTables(record: SweepRecord, report: object, isWanted = wantedTrials(record)): Promise<void> {
  const params = [...new Set(record.start.variants.flatMap((variant) => Object.keys(variant.params)))];
  const [jsonl, csv] = [join(record.folder, 'trials.jsonl'), join(record.folder, 'trials.csv')];
  let hasHeader = false;
  let lines = { jsonl: '', csv: '' };
  let write: (file: string, text: string) => void = writeFileSync;
  const flush = (): void => {
    write(jsonl, lines.jsonl);
    write(csv, lines.csv);
    [lines, write] = [{ jsonl: '', csv: '' }, appendFileSync];
  };
  for (const group of readGroups(record)) {
    for (const trial of group.filter(({ number }) => isWanted(number))) {
      const cells = cellsOf(
        record,
        trial,
        params,
        record.trials[trial.number] ? await outputOf(join(findHome(record), trial.path)) : null,
      );
      if (!hasHeader) lines.csv += csvLine(Object.keys(cells));
      hasHeader = true;
      lines.jsonl += `${JSON.stringify(cells)}\n`;
      lines.csv += csvLine(
        Object.values({
          ...cells,
          taints: record.trials[trial.number]?.taints.map(({ agent, reason }) => `${agent}:${reason}`).join(' ') ?? '',
        }),
      );
    }
    if (lines.jsonl.length > BATCH_CHARACTERS) flush();
  }
  flush();
  fse.writeJsonSync(join(record.folder, 'report.json'), report, { spaces: 2 });
}

function cellsOf({ start, trials }: SweepRecord, trial: Trial, params: string[], output: Json): JsonObject {
  const variant = start.variants[trial.variant];
  const settled = trials[trial.number];
  const { calls = 0, inputTokens = 0, outputTokens = 0, costUsd = 0 } = settled?.usage ?? {};
  return {
    variant: variant?.name ?? '',
    row: trial.row.id,
    repeat: trial.repeat,
    seed: trial.seed,
    status: settled?.status ?? 'unfinished',
    reason: settled ? settled.reason : 'not_started',
    taints: settled?.taints ?? [],
    output,
    calls,
    inputTokens,
    outputTokens,
    costUsd,
    journal: settled ? `${start.parent === null ? '' : '../'}${trial.path}` : null,
    ...Object.fromEntries(params.map((name) => [`param.${name}`, variant?.params[name] ?? null])),
    ...Object.fromEntries(start.scorers.map(({ name }, at) => [`score.${name}`, settled?.scores?.[at]?.score ?? null])),
    gold: trial.row.gold,
    ...Object.fromEntries(
      start.scorers.map(({ name }, at) => [`answer.${name}`, settled?.scores?.[at]?.answer ?? null]),
    ),
    ...Object.fromEntries(
      start.scorers.map(({ name }, at) => [`reason.${name}`, settled?.scores?.[at]?.reason ?? null]),
    ),
    ...Object.fromEntries(
      groupingColumns(start).map((name) => [`input.${name}`, cellOf(trial.row, name, start.goldColumns) ?? null]),
    ),
  };
}

/** Outputs stay on disk until now, so that memory grows only with the scores. */
export async function outputOf(journal: string): Promise<Json> {
  return (storedResult(journal) ?? (await replay(journal))).output;
}

function csvLine(cells: Json[]): string {
  return stringify([cells.map(csvCell)], { quoted_match: /[;\t\r]/ });
}

function csvCell(value: Json): string {
  const text = asText(value);
  // A spreadsheet would run a cell that starts like a formula. The library's own guard would also mark numbers like -5.
  return /^\s*[=+@-]|^[\t\r]/.test(text) && numberIn(text) === undefined ? `'${text}` : text;
}
