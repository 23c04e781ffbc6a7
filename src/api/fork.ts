import { basename, dirname } from 'node:path';
import type { JsonObject } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import { readRecord } from '../journal/record.js';
import { type RunLimitName, withLimitsRaised } from '../runner/limits.js';
import { ParentStore } from '../runner/parent-store.js';
import type { Prepared } from './execute.js';
import { jsonOption, type RunOptions } from './options.js';
import { currentPlan, modelFor, planFolderOf, readPlan, recordedOverrides, requireFunction } from './plan-text.js';
import { compileRecorded } from './replay.js';
import { sandboxChoice } from './sandbox.js';
import { startRun } from './start.js';

/** A new run, which takes from its parent whatever the options leave out. */
export function prepareFork(folder: string, options: RunOptions): Prepared {
  const store = new ParentStore();
  const record = readRecord(folder, store.add);
  const { start } = record;
  requireFunction(start, options.model);
  const text = options.plan === undefined && options.source === undefined ? currentPlan(record) : readPlan(options);
  const inherited = recordedOverrides(start);
  const compiled = compile(text, {
    ...inherited,
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text) ?? modelFor(inherited.model, text, planFolderOf(record)),
  });

  // A limit that a resume raised stays raised, unless the plan now says something else.
  const { limits } = compiled.plan;
  const isUnchanged = (name: RunLimitName): boolean => compileRecorded(record).plan.limits[name] === limits[name];
  const raisedLimits = Object.fromEntries(
    Object.entries(record.raisedLimits).filter(([name]) => isUnchanged(name as RunLimitName)),
  );
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);

  const settings = {
    ...options,
    ...sandboxChoice(options, start),
    input: options.input === undefined ? start.input : options.input,
    seed: options.seed ?? start.seed,
    transcripts: options.transcripts ?? start.transcripts,
    journalDir: options.journalDir ?? (basename(folder).startsWith('run_') ? dirname(folder) : undefined),
  };
  return {
    compiled,
    run: (live) =>
      startRun(
        compiled,
        { ...settings, ...live },
        { parent: { folder, store }, raisedLimits, oracle: options.input === undefined ? start.oracle : null },
      ),
  };
}
