import { inspect } from 'node:util';
import type { ModuleFunction } from '../base/modules.js';
import { Stop } from '../base/stop.js';
import { clip } from '../base/text.js';
import { Effects } from '../effects/effects.js';
import { callHook } from '../effects/kinds/hook.js';
import type { TrialEvent } from '../journal/schemas/sweep-events.js';
import { scorerInputOf } from '../records/rows/row.js';
import { readGroups } from '../records/rows/sweep-rows.js';
import { foldResult } from '../records/runs/result.js';
import { MetricTrials } from '../records/scores/metric-trials.js';
import { readTrial } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { HookValues, MetricTrial } from '../scoring/metrics.js';
import { outsideGateway, type Scorers, type ScoringSetup } from '../scoring/score-trial.js';
import { leavePartsOut } from '../stats/jackknife.js';

type Item = { unit: number; trial: MetricTrial };

/** Runs each metric's hook on each variant, and journals its values, so that no reader of the record needs the hook. */
export async function runMetricHooks(
  record: SweepRecord,
  { metrics }: Scorers,
  { journal, services }: Pick<ScoringSetup, 'journal' | 'services'>,
): Promise<void> {
  if (record.start.optimize || !metrics.some(({ hook }) => hook)) return;
  const source = new MetricTrials(record);
  const gateway = outsideGateway({ seed: record.start.seed, models: [], journal }, services);
  try {
    for (const [metric, { described, hook }] of metrics.entries()) {
      for (const variant of hook ? record.start.variants.keys() : []) {
        const { trials, basis } = source.listScored(variant);
        const items = listItems(record, metric, new Map(trials.map(({ trial, unit }) => [trial, unit])));
        const effects = Effects.outsidePlan(gateway, described.name, null);
        const run = (main: ModuleFunction): Promise<HookValues> => computeValues(main, items, hook?.module.path ?? '');
        const found = await (hook && callHook(effects, { ...hook, run }, { basis, variant }).catch(describeFailure));
        journal?.append({ basis, metric, replicates: [], type: 'metric', value: null, variant, ...found });
        journal?.write();
      }
    }
  } finally {
    await gateway.close();
  }
}

function describeFailure(error: unknown): { error: string } {
  if (error instanceof Stop && error.reason.startsWith('hook_')) return { error: error.message };
  throw error;
}

async function computeValues(main: ModuleFunction, items: Item[], hook: string): Promise<HookValues> {
  let notFinite: HookValues['notFinite'];
  const compute = async (kept: Item[]): Promise<number | null> => {
    // The hook may sort or mark what it is handed.
    const value = kept.length === 0 ? null : await main({ trials: kept.map(({ trial }) => ({ ...trial })) });
    if (typeof value === 'number' && !Number.isFinite(value)) notFinite ??= { hook, value: String(value) };
    if (value === null || typeof value === 'number') return Number.isFinite(value) ? (value as number) + 0 : null;
    throw new Error(`it returned ${clip(inspect(value), 100)}. It must return a number, or null.`);
  };
  const values: HookValues = { value: await compute(items), replicates: [] };
  for (const kept of leavePartsOut(items)) values.replicates.push(await compute(kept));
  return notFinite ? { ...values, notFinite } : values;
}

/** `units` has the trials that are wanted, by their numbers. */
function listItems(record: SweepRecord, metric: number, units: Map<number, number>): Item[] {
  const { scorers, metrics = [] } = record.start;
  const own = Math.max(
    0,
    scorers.findIndex(({ name }) => name === metrics[metric]?.scorer),
  );
  const items: Item[] = [];
  for (const group of readGroups(record)) {
    for (const each of group.filter(({ number }) => units.has(number))) {
      const { row, repeat, number } = each;
      const { scores, confidences, status } = record.trials[number] as TrialEvent;
      const trial: MetricTrial = {
        row: row.id,
        repeat,
        input: scorerInputOf(row, []),
        gold: row.gold,
        output: status === 'failed' ? null : foldResult(readTrial(record, each)).output,
        score: scores?.[own]?.score ?? null,
        answer: scores?.[own]?.answer ?? null,
        confidence: confidences?.[metric] ?? null,
        scores: Object.fromEntries(scorers.map(({ name }, at) => [name, scores?.[at]?.score ?? 0])),
      };
      items.push({ unit: units.get(number) as number, trial });
    }
  }
  return items;
}
