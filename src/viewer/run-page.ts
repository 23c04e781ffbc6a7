import { diffRuns } from '../report/diff.js';
import { listTraceFiles, readTrace } from '../report/read-trace.js';
import type { RunTrace } from '../report/trace.js';
import { packed, pageOf } from './html.js';
import type { RunSummary } from './page-data.js';
import { PageFiles } from './page-files.js';

export async function runPage(folder: string): Promise<string> {
  const trace = await readTrace(folder);
  return pageOf(
    { kind: 'run', run: summaryOf(trace) },
    [packed(shownOf(trace))],
    new PageFiles().add(folder, listTraceFiles(trace)),
  );
}

export async function pairPage(first: string, second: string): Promise<string> {
  const traces = [await readTrace(first), await readTrace(second)];
  const files = new PageFiles();
  for (const [at, trace] of traces.entries()) files.add(at === 0 ? first : second, listTraceFiles(trace));
  return pageOf(
    { kind: 'pair', runs: traces.map(summaryOf), ...diffRuns(first, second) },
    traces.map(shownOf).map(packed),
    files,
  );
}

/** A trace as JSON, less the path of its folder, and what is large and says nothing to a reader. */
export function shownOf(trace: RunTrace): string {
  const steps = trace.steps.map((step) => ({
    ...step,
    effects: step.effects.map((effect) =>
      ['embedding', 'workspace'].includes(effect.kind) ? { ...effect, value: undefined } : effect,
    ),
  }));
  return JSON.stringify({
    ...trace,
    steps,
    result: { ...trace.result, journal: trace.name, details: {}, outputs: {} },
  });
}

function summaryOf({ name, plan, topology, missing, result }: RunTrace): RunSummary {
  const { status, reason, error, output, taints, usage, paid, seed, digest, scenario } = result;
  const title = scenario?.name ?? plan.file ?? 'A plan given as text';
  return {
    name,
    title,
    paid,
    topology,
    missing,
    status,
    reason,
    error,
    output,
    taints,
    usage,
    seed,
    digest,
    scenario,
  };
}
