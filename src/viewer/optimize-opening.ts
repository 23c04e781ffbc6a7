import { posix } from 'node:path';
import { readSoundEvents } from '../journal/ancestors.js';
import type { StartEvent } from '../journal/events.js';
import { locateTrial } from '../journal/grid.js';
import type { OptimizeReport } from '../records/reports/optimize-report.js';
import { findBest } from '../records/sweeps/sweep-digest.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { givenTo } from '../report/diff.js';
import { portablePath } from '../syntax/sources.js';
import type { FileChange, Opening, TrialsSummary } from './page-data.js';

type Described = Pick<Extract<Opening, { kind: 'optimize' }>, 'report' | 'trials' | 'changes' | 'wholeChange'>;

export function describeOptimisation(record: SweepRecord, found: OptimizeReport, trials: TrialsSummary): Described {
  // A page may be mailed, so it has no path of this machine.
  const winner = found.winner && { ...found.winner, plan: portablePath(record.folder, found.winner.plan) };
  const sides = [...new Set([trials.variants[0] ?? '', winner?.id ?? trials.variants[1] ?? ''])];
  return {
    report: { ...found, winner },
    trials: { ...trials, sides },
    changes: listEdits(record),
    wholeChange: winner ? compareCandidates(record, 0, findBest(record)) : [],
  };
}

/** A child that was rejected never ran, so these go by the edits. */
function listEdits(record: SweepRecord): Record<string, FileChange[]> {
  const { start, candidates } = record;
  const changes: Record<string, FileChange[]> = {};
  for (const { place, parent, edit } of candidates.filter((event) => event !== undefined)) {
    const before = candidates[parent ?? -1]?.edit;
    if (!edit || !before) continue;
    const findOriginal = (path: string): string =>
      readFirstStart(record, edit.variant)?.sources.find((source) => source.path === path)?.text ?? '';
    const files = Object.entries(edit.files).map(([path, after]) => ({
      path,
      before: before.files[path] ?? findOriginal(path),
      after,
    }));
    const plan = {
      path: posix.basename(start.optimize?.planPaths[edit.variant] ?? ''),
      before: before.text,
      after: edit.text,
    };
    changes[start.variants[place]?.name ?? ''] = [plan, ...files].filter((file) => file.before !== file.after);
  }
  return changes;
}

/** By what their trials were given, so that it holds for two declared variants too. */
function compareCandidates(record: SweepRecord, first: number, second: number): FileChange[] {
  const [before, after] = [first, second].map((candidate) => {
    const start = readFirstStart(record, candidate);
    return start && givenTo({ ...start, input: null, seed: 0 }).set('limits', start.variantLimits ?? '');
  });
  if (!before || !after) return [];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, before: before.get(path) ?? '', after: after.get(path) ?? '' }))
    .filter((change) => change.before !== change.after);
}

/** Each trial's first event has its plan, with the templates and the parameters. */
function readFirstStart({ start, trials, store }: SweepRecord, variant: number): StartEvent | undefined {
  const number = trials.findIndex((trial, at) => trial && locateTrial(start, at).variant === variant);
  const [first] = number < 0 ? [] : readSoundEvents(() => store.journal(number));
  return first?.type === 'start' ? first : undefined;
}
