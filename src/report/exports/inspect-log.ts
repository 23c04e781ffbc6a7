// Inspect's `.eval` log, a zip file of JSON, in version 2 of its schema. Its scanners pass over its plain JSON logs.
// A variant is a task, a row is a sample, and a repeat is an epoch.

import { basename, join, resolve } from 'node:path';
import { sha256 } from '../../base/hash.js';
import { VERSION } from '../../base/package.js';
import { findScore, listEntries } from '../../journal/trial-scores.js';
import { type AnyReport, loadReport } from '../../records/reports/load-report.js';
import type { VariantReport } from '../../records/reports/report-types.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { listReportedTrials, type ReportedTrial } from '../../records/tables/reported-trials.js';
import { checkExportTarget, renderStrictJson, writeExport } from './export-file.js';
import { ModelUsages, makeSample } from './inspect-sample.js';
import { writeZip, type ZipEntry } from './zip-file.js';

/** The first entry, which tells our logs from others. Inspect ignores it. */
const MARK = 'sim-agent.json';

/** What the head of a log says of its samples. */
class Tally {
  readonly usages = new ModelUsages();
  readonly ids = new Set<string | number>();
  /** As JSON. */
  readonly summaries: string[] = [];
  readonly scores: { sum: number; count: number }[] = [];
  trials = 0;
  finished = 0;

  add({ event }: ReportedTrial, scorers: number): void {
    this.trials += 1;
    this.finished += Number(listEntries(event) !== undefined);
    for (let at = 0; at < scorers; at++) {
      const [score, { sum = 0, count = 0 } = {}] = [findScore(event, at), this.scores[at]];
      this.scores[at] = score ? { sum: sum + score.score, count: count + 1 } : { sum, count };
    }
  }
}

/** Writes a log into `dir` for each variant that has begun, and gives their paths. */
export async function writeInspectLogs(record: SweepRecord, dir: string): Promise<string[]> {
  const report = loadReport(record);
  const begun = new Set<number>();
  for (const { variant } of listReportedTrials(record)) begun.add(variant);
  const logs = record.start.variants.flatMap((_, place) =>
    begun.has(place) ? { place, file: join(dir, nameLog(record, place)) } : [],
  );
  for (const { file } of logs) checkExportTarget(file, 'a log that sim-agent wrote', (start) => start.includes(MARK));
  const time = new Date(record.start.time);
  for (const { place, file } of logs)
    await writeExport(file, (partial) => writeZip(partial, listLogFiles(record, report, place), time));
  return logs.map(({ file }) => file);
}

/** Inspect reads a task and its id from a name like TIME_TASK_ID. */
function nameLog(record: SweepRecord, place: number): string {
  const { time, variants } = record.start;
  const stamp = new Date(time).toISOString().slice(0, 19).replaceAll(':', '-');
  return `${stamp}+00-00_${variants[place]?.folder.replace(/[^A-Za-z\d]+/g, '-')}_${makeId(record, place)}.eval`;
}

/** It stays the same through a resume, so a later export replaces an earlier one. */
function makeId({ start }: SweepRecord, place?: number): string {
  return sha256(JSON.stringify([start.time, start.seed, start.rowsHash, start.plan.text, place])).slice(0, 22);
}

function* listLogFiles(record: SweepRecord, report: AnyReport, place: number): Generator<ZipEntry> {
  yield { name: MARK, pieces: [JSON.stringify({ version: VERSION })] };
  const tally = new Tally();
  for (const trial of listReportedTrials(record)) {
    if (trial.variant !== place) continue;
    const { id, summary, pieces } = makeSample(record, trial, `${makeId(record, place)}-${trial.number}`, tally.usages);
    tally.add(trial, record.start.scorers.length);
    tally.ids.add(id);
    tally.summaries.push(renderStrictJson(summary));
    yield { name: `samples/${id}_epoch_${trial.repeat}.json`, pieces };
  }
  yield { name: 'summaries.json', pieces: ['[', ...tally.summaries.map((each, at) => (at ? `,${each}` : each)), ']'] };
  yield { name: 'header.json', pieces: [renderStrictJson(makeHead(record, report, place, tally))] };
}

function makeHead(record: SweepRecord, report: AnyReport, place: number, tally: Tally): object {
  const { start, end, folder } = record;
  const { name = '', params = {}, models = [] } = start.variants[place] ?? {};
  const variant = 'variants' in report ? report.variants[place] : undefined;
  const created = new Date(start.time).toISOString();
  const usages = tally.usages.describe();
  const isFailed = report.status === 'failed';
  return {
    version: 2,
    status: report.status === 'completed' ? 'success' : isFailed ? 'error' : 'cancelled',
    eval: {
      packages: { 'sim-agent': VERSION },
      eval_id: makeId(record, place),
      run_id: makeId(record),
      created,
      task: name,
      task_id: makeId(record, place),
      task_file: start.plan.file,
      task_args: params,
      dataset: { samples: tally.ids.size, sample_ids: [...tally.ids] },
      model: Object.keys(usages)[0] ?? models[0] ?? 'none',
      config: { epochs: start.repeats, epochs_reducer: ['mean'] },
      scorers: start.scorers.map((scorer) => ({ name: scorer.name })),
      metadata: { journal: basename(resolve(folder)), digest: report.digest, seed: start.seed },
    },
    plan: { name, steps: [] },
    results: {
      total_samples: variant?.trials ?? tally.trials,
      completed_samples: tally.finished,
      scores: start.scorers.map((scorer, at) => describeScorer(scorer.name, tally.scores[at], variant)),
    },
    stats: { started_at: created, completed_at: end ? new Date(end.time).toISOString() : '', model_usage: usages },
    ...(isFailed && { error: { message: report.error ?? '', traceback: '', traceback_ansi: '' } }),
  };
}

/** An optimisation's report has no variants, so there the mean is of all that a candidate ran. */
function describeScorer(name: string, { sum = 0, count = 0 } = {}, variant: VariantReport | undefined): object {
  const { mean = count > 0 ? sum / count : null, interval, corrected } = variant?.scores[name] ?? {};
  const figures = Object.entries({
    mean,
    ci_low: interval?.[0],
    ci_high: interval?.[1],
    corrected_mean: corrected?.mean,
    corrected_ci_low: corrected?.interval[0],
    corrected_ci_high: corrected?.interval[1],
  });
  const metrics = figures.flatMap(([metric, value]) =>
    typeof value === 'number' ? [[metric, { name: metric, value }]] : [],
  );
  return { name, scorer: name, scored_samples: count, metrics: Object.fromEntries(metrics) };
}
