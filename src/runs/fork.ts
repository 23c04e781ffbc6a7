import { basename, dirname } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { JsonObject } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import { loadAncestorStores } from '../effects/stores/parent-store.js';
import { openJournal } from '../journal/address.js';
import { type RunLimitName, withLimitsRaised } from '../plan/limits.js';
import { readRecord } from '../records/read-run.js';
import type { RunResult } from '../records/result.js';
import { sandboxChoice } from './needs.js';
import { jsonOption, type RunOptions } from './options.js';
import {
  currentPlan,
  driversFor,
  findPlanFolder,
  modelFor,
  readPlan,
  recordedOverrides,
  requireFunction,
} from './plan-text.js';
import { compileRecorded } from './run-again.js';
import { startRun } from './start.js';
import type { Watcher } from './watch.js';

/** For a fork in which a run is resumed: what the resume raises, and why it is a fork. */
export type Continuation = { raisedLimits: Record<string, number>; why: string };

/** A new run, which takes from its parent whatever the options leave out. */
export async function forkRun(
  folder: string,
  options: RunOptions,
  watcher?: Watcher,
  continuation?: Continuation,
): Promise<RunResult> {
  const record = readRecord(openJournal(folder));
  const { start } = record;
  requireFunction(start, options.model);
  const text = options.plan === undefined && options.source === undefined ? currentPlan(record) : readPlan(options);
  const inherited = recordedOverrides(start);
  const drivers = driversFor(inherited.drivers, text, findPlanFolder(record));
  const scenario = start.scenario && { ...start.scenario, models: drivers };
  if (scenario && options.input !== undefined)
    throw new SimAgentError("A scenario's input is its percepts. Fork it without one.");
  const compiled = compile(text, {
    ...inherited,
    drivers,
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text) ?? modelFor(inherited.model, text, findPlanFolder(record)),
  });

  // A limit that a resume raised stays raised, unless the plan now says something else.
  const { limits } = compiled.plan;
  const isUnchanged = (name: RunLimitName): boolean => compileRecorded(record).plan.limits[name] === limits[name];
  const kept = Object.entries(record.raisedLimits).filter(([name]) => isUnchanged(name as RunLimitName));
  const raisedLimits = { ...Object.fromEntries(kept), ...continuation?.raisedLimits };
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);

  const settings = {
    ...options,
    ...sandboxChoice(options, start),
    input: options.input === undefined ? start.input : options.input,
    seed: options.seed ?? start.seed,
    policy: options.policy ?? start.policy,
    transcripts: options.transcripts ?? start.transcripts,
    journalDir: options.journalDir ?? (basename(folder).startsWith('run_') ? dirname(folder) : undefined),
  };
  const oracle = options.input === undefined ? start.oracle : null;
  const warnings: string[] = [];
  const stores = loadAncestorStores(folder, continuation !== undefined, (damage) => warnings.push(damage));
  const parent = { folder, stores };
  const continued = continuation && { continues: true as const, notice: continuation.why };
  return startRun(compiled, settings, { parent, raisedLimits, scenario, oracle, warnings, ...continued }, watcher);
}
