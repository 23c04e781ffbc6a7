import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { storedResult } from '../api/execute.js';
import { replay } from '../api/replay.js';
import { asText, type Json, type JsonObject } from '../base/json.js';
import { numberIn } from '../syntax/form.js';
import type { SweepReport } from './report.js';
import { groupsOf, homeOf, type Slot, type SweepRecord } from './sweep-record.js';

const BATCH_CHARACTERS = 256 * 1024;

/** Writes the views of a sweep: `report.json`, `trials.jsonl` and `trials.csv`. */
export async function writeTables(record: SweepRecord, report: SweepReport): Promise<void> {
  const params = [...new Set(record.start.variants.flatMap((variant) => Object.keys(variant.params)))];
  const [jsonl, csv] = [join(record.folder, 'trials.jsonl'), join(record.folder, 'trials.csv')];
  let lines = { jsonl: '', csv: '' };
  let write: (file: string, text: string) => void = writeFileSync;
  const flush = (): void => {
    write(jsonl, lines.jsonl);
    write(csv, lines.csv);
    [lines, write] = [{ jsonl: '', csv: '' }, appendFileSync];
  };
  for (const group of groupsOf(record)) {
    for (const slot of group) {
      const cells = cellsOf(
        record,
        slot,
        params,
        record.trials[slot.trial] ? await outputOf(join(homeOf(record), slot.path)) : null,
      );
      if (slot.trial === 0) lines.csv += csvLine(Object.keys(cells));
      lines.jsonl += `${JSON.stringify(cells)}\n`;
      lines.csv += csvLine(
        Object.values({
          ...cells,
          taints: record.trials[slot.trial]?.taints.map(({ agent, reason }) => `${agent}:${reason}`).join(' ') ?? '',
        }),
      );
    }
    if (lines.jsonl.length > BATCH_CHARACTERS) flush();
  }
  flush();
  writeFileSync(join(record.folder, 'report.json'), `${JSON.stringify(report, null, 2)}\n`);
}

function cellsOf({ start, trials }: SweepRecord, slot: Slot, params: string[], output: Json): JsonObject {
  const variant = start.variants[slot.variant];
  const trial = trials[slot.trial];
  const { calls = 0, inputTokens = 0, outputTokens = 0, costUsd = 0 } = trial?.usage ?? {};
  return {
    variant: variant?.name ?? '',
    row: slot.row.id,
    repeat: slot.repeat,
    seed: slot.seed,
    status: trial?.status ?? 'unfinished',
    reason: trial ? trial.reason : 'not_started',
    taints: trial?.taints ?? [],
    output,
    calls,
    inputTokens,
    outputTokens,
    costUsd,
    journal: trial ? `${start.parent === null ? '' : '../'}${slot.path}` : null,
    ...Object.fromEntries(params.map((name) => [`param.${name}`, variant?.params[name] ?? null])),
    ...Object.fromEntries(start.scorers.map(({ name }, at) => [`score.${name}`, trial?.scores?.[at]?.score ?? null])),
    gold: slot.row.gold,
    ...Object.fromEntries(start.scorers.map(({ name }, at) => [`answer.${name}`, trial?.scores?.[at]?.answer ?? null])),
  };
}

/** Outputs stay on disk until now, so that memory grows only with the scores. */
export async function outputOf(journal: string): Promise<Json> {
  return (storedResult(journal) ?? (await replay(journal))).output;
}

function csvLine(cells: Json[]): string {
  return `${cells.map(csvCell).join()}\n`;
}

function csvCell(value: Json): string {
  const text = asText(value);
  // A spreadsheet would run a cell that starts like a formula.
  const safe = /^\s*[=+@-]|^[\t\r]/.test(text) && numberIn(text) === undefined ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
