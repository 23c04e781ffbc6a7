import { parseTrialAddress } from '../journal/address.js';
import { findWriter } from '../journal/lock.js';
import { foldTrace, readTraceable } from '../report/traces/read-trace.js';
import type { RunTrace } from '../report/traces/trace.js';
import type { RunSummary } from './page-data.js';
import { canAskWhy, describeProvenance, type NamePath } from './provenance.js';
import { hasHiddenValue } from './search-texts.js';

export type RunView = { run: RunSummary; trace: RunTrace };

export async function readRunView(address: string, namePath: NamePath): Promise<RunView> {
  const trial = parseTrialAddress(address);
  const writer = findWriter(trial?.sweep ?? address);
  const record = await readTraceable(address);
  const trace = trimTrace(foldTrace(record));
  const { topology, missing, result } = trace;
  const { status, reason, output, taints, usage, paid, seed, digest, scenario, scores, scoring } = result;
  const error = record.end
    ? result.error
    : writer
      ? null
      : 'The journal has no end, and no process is writing it. Resume it to go on.';
  const run = {
    ...describeProvenance(record, writer, namePath),
    ...{
      topology,
      missing,
      status,
      reason,
      error,
      output,
      taints,
      usage,
      paid,
      seed,
      digest,
      scenario,
      scores,
      scoring,
    },
    sweep: trial && namePath(trial.sweep),
    takesWhy: trial ? canAskWhy(trial.start) : scores !== undefined,
  };
  return { run, trace };
}

/** Less the path of its folder, and what is large and says nothing to a reader. */
export function trimTrace(trace: RunTrace): RunTrace {
  const steps = trace.steps.map((step) => ({
    ...step,
    effects: step.effects.map((effect) => (hasHiddenValue(effect) ? { ...effect, value: undefined } : effect)),
  }));
  return { ...trace, steps, result: { ...trace.result, journal: trace.name, details: {}, outputs: {} } };
}
