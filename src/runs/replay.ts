import { describeDifference, findAnyDifference, findDifference } from '../base/difference.js';
import { DivergenceError, SimAgentError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { openJournal } from '../journal/address.js';
import { MEMORY_FILE } from '../journal/format.js';
import type { RunRecord } from '../journal/record.js';
import type { Plan } from '../plan/plan.js';
import { isCurrent } from '../records/runs/read-run.js';
import type { RunResult } from '../records/runs/result.js';
import { foldPastResult, foldResult } from '../records/runs/result.js';
import { computeRunDigest } from '../records/runs/run-digest.js';
import { expectDigest } from '../records/verify/verify.js';
import { verifyRun } from '../records/verify/verify-run.js';
import type { ReplayOptions } from './options.js';
import { driversFor, findPlanFolder, modelFor, readPlan, recordedOverrides } from './plan-text.js';
import { adoptConclusions, replayRecord } from './run-again.js';
import { isSigned } from './trust/signature.js';

/** What a replay says besides the record's own result or report. */
export type Reproduction = {
  /** False only for a record of an earlier version, from which today's rules part. */
  reproduced: boolean;
  /** If they do: that the record is intact, where they part, and which version runs it again. */
  divergence?: string;
};

/** Verifies a run, and then runs it again. */
export async function replay(address: string, options: ReplayOptions = {}): Promise<Reproduction & RunResult> {
  // The other plan may be the journal's own copy, edited.
  const record = verifyRun(openJournal(address), undefined, options.plan === undefined);
  expectDigest(address, record.end?.digest ?? computeRunDigest(record), options.expect);
  if (options.plan !== undefined) {
    const { result } = await replayRecord(record, compileOther(record, options.plan).plan, true);
    expectDigest(address, result.digest, options.expect);
    return { reproduced: true, ...result, error: record.end?.error ?? result.error };
  }
  const reproduction = await reproduce(record, options, () => replayWhole(record));
  return { ...reproduction, ...foldPastResult(record) };
}

/** Runs a record again, and holds the result to the recorded one. The record gains the conclusions that it lacked. */
export async function replayWhole(record: RunRecord, plan?: Plan): Promise<void> {
  const again = await replayRecord(record, plan);
  if (record.end?.status === 'completed' && record.result) {
    const [stored, now] = [record.result, again.concluded].map(({ files, journal: _, scored: __, ...fields }) => ({
      ...fields,
      memory: files?.[MEMORY_FILE],
    }));
    const difference =
      findDifference({ details: foldResult(record).details }, again.result) ??
      // An earlier release may have had fewer fields.
      (isCurrent(record) ? findAnyDifference : findDifference)(stored, now);
    if (difference)
      throw new DivergenceError(
        `The run diverges from its record in its result: ${describeDifference(difference, 'there', 'now')}.`,
      );
  }
  adoptConclusions(record, again);
}

/** A record of this release must reproduce. Of an earlier one, a divergence says only that the rules have changed. */
export async function reproduce(
  { folder, version }: { folder: string; version: string },
  { strict }: Pick<ReplayOptions, 'strict'>,
  runAgain: () => Promise<void>,
): Promise<Reproduction> {
  try {
    await runAgain();
    return { reproduced: true };
  } catch (error) {
    if (isCurrent({ version }) || !(error instanceof SimAgentError)) throw error;
    const divergence = `${folder} is intact, but today's rules do not reproduce it. ${error.message}\nTo run it again as it was, use sim-agent ${version}.`;
    if (strict) throw new DivergenceError(divergence);
    return { reproduced: false, divergence };
  }
}

function compileOther(record: RunRecord, plan: string): Compiled {
  const text = readPlan({ plan });
  const overrides = recordedOverrides(record.start);
  const settings = {
    ...overrides,
    model: modelFor(overrides.model, text, findPlanFolder(record)),
    drivers: driversFor(overrides.drivers, text, findPlanFolder(record)),
  };
  const compiled = compile(text, settings);
  if (isSigned(record.start) || Object.keys(compiled.set).length === 0) return compiled;
  // A parameter can name a hook, and a stranger's may name one of their own files.
  const own = compile(text, { ...settings, inheritedParams: {} }).plan.needs.hooks;
  const added = compiled.plan.needs.hooks.find(({ file }) => !own.some((hook) => hook.file === file));
  if (!added) return compiled;
  throw new SimAgentError(
    `${record.folder} is not your own, and one of its parameters names the hook ${printable(JSON.stringify(added.path))}. Nothing was run. If you have read that and trust it, make it the parameter's default in ${plan}.`,
  );
}
