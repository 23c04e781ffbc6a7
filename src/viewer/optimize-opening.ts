import { basename, posix, resolve } from 'node:path';
import { readSoundEvents } from '../journal/ancestors.js';
import { locateTrial } from '../journal/grid.js';
import { loadReport } from '../records/load-report.js';
import type { OptimizeReport } from '../records/optimize-report.js';
import type { SweepRecord } from '../records/sweep-record.js';
import { portablePath } from '../syntax/sources.js';
import type { FileChange, Opening, TrialsSummary } from './page-data.js';

export function optimizeOpening(record: SweepRecord, title: string, trials: TrialsSummary): Opening {
  const { start, folder, candidates } = record;
  const name = basename(resolve(folder));
  const found = loadReport(record) as OptimizeReport;
  // A page may be mailed, so it has no path of this machine.
  const report = {
    ...found,
    journal: name,
    winner: found.winner && { ...found.winner, plan: portablePath(folder, found.winner.plan) },
  };
  const changes: Record<string, FileChange[]> = {};
  for (const { place, parent, edit } of candidates.filter((event) => event !== undefined)) {
    const before = candidates[parent ?? -1]?.edit;
    if (!edit || !before) continue;
    const files = Object.entries(edit.files).map(([path, after]) => ({
      path,
      before: before.files[path] ?? originalOf(record, edit.variant, path),
      after,
    }));
    const plan = {
      path: posix.basename(start.optimize?.planPaths[edit.variant] ?? ''),
      before: before.text,
      after: edit.text,
    };
    changes[start.variants[place]?.name ?? ''] = [plan, ...files].filter((file) => file.before !== file.after);
  }
  const sides = [...new Set([trials.variants[0] ?? '', report.winner?.id ?? trials.variants[1] ?? ''])];
  return { kind: 'optimize', title, report, changes, trials: { ...trials, sides } };
}

/** Each trial's first event has the templates of its plan. */
function originalOf({ start, trials, store }: SweepRecord, variant: number, path: string): string {
  const number = trials.findIndex((trial, at) => trial && locateTrial(start, at).variant === variant);
  const [first] = readSoundEvents(() => store.journal(number));
  return (first?.type === 'start' && first.sources.find((source) => source.path === path)?.text) || '';
}
