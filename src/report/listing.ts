// One line for each record, as `list` and the workbench show it.

import { basename, join } from 'node:path';
import { messageOf, SimAgentError } from '../base/errors.js';
import type { EndEvent, JournalEvent, StartEvent } from '../journal/events.js';
import { isSweep } from '../journal/folders.js';
import { findWriter } from '../journal/lock.js';
import { readEvents } from '../journal/reader.js';
import type { RecordedResult } from '../journal/schemas/conclusions.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { folderSource } from '../journal/source.js';
import { Spending } from '../journal/spending.js';
import { type AnyReport, loadReport } from '../records/reports/load-report.js';
import { readRun } from '../records/runs/read-run.js';
import { expectsAnything } from '../records/runs/scenario-report.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { ListedRun, ListedScore } from './listing-text.js';
import { sumReportUsage } from './paid-text.js';
import { findHeadline } from './sections/label-sections.js';

export type Writer = ReturnType<typeof findWriter>;

/** Reads and checks the record's own journal. */
export function summariseRecord(journal: string): ListedRun {
  // A writer ends its journal before it lets go, so one that ends meanwhile is not taken for killed.
  const writer = findWriter(journal);
  const spending = new Spending();
  const models = new Set<string>();
  let start: StartEvent | SweepEvent | undefined;
  let end: EndEvent | undefined;
  const visit = (event: JournalEvent): void => {
    if (event.type === 'start' || event.type === 'sweep') start = event;
    if (event.type === 'end' || event.type === 'resume') end = event.type === 'end' ? event : undefined;
    if (event.type === 'settings' && start?.type === 'start' && !end) models.add(String(event.settings.model));
    spending.addEvent(event);
  };
  try {
    if (isSweep(journal)) return summariseSweep(readSweep(journal, visit), writer);
    readEvents(folderSource(journal), visit);
    const { calls, costUsd, paidUsd } = spending;
    return {
      ...describeStart(journal, start),
      ...describeEnd(end, writer),
      calls,
      costUsd,
      paidUsd,
      ...describeResult(findResult(journal, start, end), end?.status === 'completed'),
      models: [...models],
    };
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
    const known = {
      ...summariseDamage(journal, error),
      ...describeStart(journal, start),
      calls: spending.calls,
      costUsd: spending.costUsd,
    };
    // Its writer may not have come to the first event yet.
    return writer && !start ? { ...known, ...describeEnd(undefined, writer) } : known;
  }
}

export function summariseDamage(journal: string, error: unknown): ListedRun {
  const damage = { status: 'damaged', state: 'damaged', reason: messageOf(error), digest: null, passed: null };
  return {
    ...describeStart(journal, undefined),
    ...damage,
    calls: 0,
    costUsd: 0,
    paidUsd: null,
    scores: [],
    models: [],
  };
}

/** With `isSkimmed`, the record has its end but not all its trials. */
export function summariseSweep(
  record: SweepRecord,
  writer: Writer,
  { report = loadReport(record), isSkimmed = false } = {},
): ListedRun {
  const { folder, start, end } = record;
  const { calls, costUsd } = isSkimmed && 'variants' in report ? sumReportUsage(report) : record.sumSpending();
  return {
    ...describeStart(folder, start),
    ...describeEnd(end, writer),
    calls,
    costUsd,
    paidUsd: (isSkimmed ? report.paid : record.sumPaid())?.costUsd ?? null,
    ...(record.isLeftOnQueue && !writer && { isLeftOnQueue: true }),
    scores: listScores(report),
    passed:
      end?.status === 'completed' && 'requirements' in report
        ? (report.requirements?.every(({ passed }) => passed) ?? null)
        : null,
    models: [...new Set(start.variants.flatMap(({ models }) => models))],
  };
}

/** The path of the record that this one comes from, from where `journal` starts. */
export function findParent(journal: string, start: StartEvent | SweepEvent): string | null {
  const path = start.type === 'start' ? start.parent : (start.parent ?? start.basis?.sweep ?? start.forkedFrom);
  return path ? join(journal, path) : null;
}

/** `killed` is also what a copy of an unfinished record is. */
export function findState(end: EndEvent | undefined, writer: Writer): string {
  return end?.status ?? (writer === 'here' ? 'running' : writer ? 'running elsewhere' : 'killed');
}

function describeStart(
  journal: string,
  start: StartEvent | SweepEvent | undefined,
): Pick<ListedRun, 'name' | 'journal' | 'kind' | 'plan' | 'scenario' | 'time' | 'parent' | 'tags' | 'note'> {
  return {
    name: basename(journal),
    journal,
    kind: start ? nameKind(start) : null,
    plan: start?.plan.file ?? null,
    scenario: (start?.type === 'start' && start.scenario?.name) || null,
    time: start?.time ?? null,
    parent: start ? findParent(journal, start) : null,
    tags: start?.tags ?? [],
    note: start?.note ?? null,
  };
}

function nameKind(start: StartEvent | SweepEvent): ListedRun['kind'] {
  if (start.type === 'start') return 'run';
  return start.parent !== null ? 'rescoring' : start.basis ? 'why' : start.optimize ? 'optimisation' : 'sweep';
}

function describeEnd(
  end: EndEvent | undefined,
  writer: Writer,
): Pick<ListedRun, 'status' | 'state' | 'reason' | 'digest'> {
  return {
    status: end?.status ?? 'unfinished',
    state: findState(end, writer),
    reason: end?.reason ?? null,
    digest: end?.digest ?? null,
  };
}

/** Where a scenario's end lacks its result, the reader of runs knows where that is. */
function findResult(
  journal: string,
  start: StartEvent | SweepEvent | undefined,
  end: EndEvent | undefined,
): RecordedResult | undefined {
  const isScenario = start?.type === 'start' && Boolean(start.scenario);
  return end?.result ?? (end && isScenario ? readRun(folderSource(journal)).result : undefined);
}

function describeResult(
  result: RecordedResult | undefined,
  isCompleted: boolean,
): Pick<ListedRun, 'scores' | 'passed'> {
  const { scored, scenario, taints = [] } = result ?? {};
  const remark = taints.some(({ reason }) => reason === 'written') && { remark: '(with a reply written by a person)' };
  return {
    scores: Object.entries(scored?.scores ?? {}).map(([scorer, mean]) => ({
      variant: null,
      scorer,
      mean,
      rows: 1,
      ...remark,
    })),
    passed: isCompleted && scenario && expectsAnything(scenario) ? scenario.passed : null,
  };
}

/** The figures that its report leads with. */
function listScores(report: AnyReport): ListedScore[] {
  if ('reruns' in report) return [];
  if ('verdict' in report) {
    const { test, scorer } = report;
    return test
      ? (['baseline', 'winner'] as const).map((variant) => ({
          variant,
          scorer,
          mean: test[variant].mean,
          rows: test.rows,
        }))
      : [];
  }
  return Object.keys(report.variants[0]?.scores ?? {}).flatMap((scorer) =>
    report.variants.map((variant) => {
      const { mean, mark, basis } = findHeadline(report, variant, scorer);
      const { rows = 0, corrected } = variant.scores[scorer] ?? {};
      const remark = `${variant.oracle ? ' (oracle)' : ''}${corrected ? ' (corrected)' : mark}${basis}`.trim();
      return { variant: variant.name, scorer, mean, rows, ...(remark && { remark }) };
    }),
  );
}
