import { basename, dirname } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { JsonObject } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import { admitPlanHosts } from '../compiler/reach.js';
import { listChangedModels } from '../effects/branching.js';
import { findListedModels, KnownModels } from '../effects/calls/known-models.js';
import { KeptHooks } from '../effects/stores/kept-hooks.js';
import { makeAncestorStores, makeRelatedStores } from '../effects/stores/parent-store.js';
import { openJournal } from '../journal/address.js';
import { loadAncestry } from '../journal/ancestors.js';
import { DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { refuseLinkedLedger } from '../journal/links.js';
import { type RunLimitName, withLimitsRaised } from '../plan/limits.js';
import { readRecord } from '../records/runs/read-run.js';
import type { RunResult } from '../records/runs/result.js';
import { listOutcomes } from '../records/runs/run-digest.js';
import { hasSameFiles, planBranch, refuseStrangersModels, requireSameModels } from './branch.js';
import type { FindScoring } from './fork-scoring.js';
import { refuseStrangersEnvironment } from './in-environment.js';
import { sandboxChoice } from './needs.js';
import { type ForkOptions, jsonOption } from './options.js';
import {
  currentPlan,
  driversFor,
  findPlanFolder,
  modelFor,
  readPlan,
  recordedOverrides,
  requireFunction,
} from './plan-text.js';
import { Relatives } from './relatives.js';
import { compileRecorded } from './run-again.js';
import { startRun } from './start.js';
import { describeChosen } from './trust/choices.js';
import { chooseCache, findHanded, requireHandOver } from './trust/hand-over.js';
import { listPlanRisks } from './trust/risks.js';
import { Ownership } from './trust/signature.js';
import type { Watcher } from './watch.js';

/** For a fork in which a run is resumed: what the resume raises, and why it is a fork. */
type Continuation = { raisedLimits: Record<string, number>; why: string };

/** A new run, which takes from its parent whatever the options leave out. */
export async function forkRun(
  folder: string,
  asked: ForkOptions,
  findScoring: FindScoring,
  watcher?: Watcher,
  continuation?: Continuation,
): Promise<RunResult> {
  const ownership = new Ownership();
  const record = readRecord(openJournal(folder), ownership.add);
  const { isOwn } = ownership;
  const { start } = record;
  refuseStrangersEnvironment(record, isOwn);
  refuseStrangersModels(folder, start.branch?.changes, isOwn);
  const handed = findHanded(record, asked);
  const text = handed ? readPlan(handed) : currentPlan(record);
  const journalDir = asked.journalDir ?? (basename(folder).startsWith('run_') ? dirname(folder) : undefined);
  const warnings: string[] = [];
  const onDamage = (damage: string): void => void warnings.push(damage);
  const relatives = new Relatives(folder, onDamage, journalDir ?? DEFAULT_JOURNAL_DIR);
  const { branch, key, options } = planBranch(record, text, asked, relatives.listChanges());
  requireFunction(start, options.model);
  const inherited = recordedOverrides(start);
  const given = driversFor({ driver: options.driverModel, roundup: options.roundup }, text);
  if (!start.scenario && Object.keys(given).length > 0)
    throw new SimAgentError(`${folder} is no scenario, so it has no driver. Leave out --driver-model and --roundup.`);
  const drivers = { ...driversFor(inherited.drivers, text, findPlanFolder(record)), ...given };
  const scenario = start.scenario && { ...start.scenario, models: drivers };
  if (scenario && options.input !== undefined)
    throw new SimAgentError("A scenario's input is its percepts. Fork it without one.");
  const compiled = compile(text, {
    ...inherited,
    drivers,
    swaps: listChangedModels(branch?.changes),
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text) ?? modelFor(inherited.model, text, findPlanFolder(record)),
  });

  const isSigned = requireHandOver({
    record,
    isOwn,
    text,
    given: options,
    chosen: describeChosen({ ...start, ...compiled, scenario }),
    listRisks: () => listPlanRisks(compiled, isOwn),
  });

  // A limit that a resume raised stays raised, unless the plan now says something else.
  const { limits } = compiled.plan;
  const isUnchanged = (name: RunLimitName): boolean => compileRecorded(record).plan.limits[name] === limits[name];
  const { max_cost_usd: capUsd, ...others } = record.raisedLimits;
  const kept = Object.entries(isOwn ? record.raisedLimits : others).filter(([name]) =>
    isUnchanged(name as RunLimitName),
  );
  const raisedLimits = { ...Object.fromEntries(kept), ...continuation?.raisedLimits };
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);

  // A resume has chosen its cache already.
  const cached = continuation ? { cache: options.cache } : chooseCache(record, isOwn, options.cache);
  const settings = {
    ...options,
    cache: cached.cache,
    ...sandboxChoice(options, start),
    input: options.input === undefined ? start.input : options.input,
    seed: options.seed ?? start.seed,
    policy: options.policy ?? start.policy,
    transcripts: options.transcripts ?? start.transcripts,
    journalDir,
  };
  const oracle = options.input === undefined ? start.oracle : null;
  if (!isOwn) refuseLinkedLedger(settings.journalDir);
  if (cached.warning) warnings.push(cached.warning);
  if (!isOwn && capUsd !== undefined && capUsd > compiled.plan.limits.max_cost_usd)
    warnings.push(`The record is not your own, so its limit of $${capUsd} gives way to the plan's.`);
  const keepsAll = continuation !== undefined || key !== undefined;
  const ancestors = loadAncestry(folder, onDamage);
  const stores = [
    ...makeAncestorStores(ancestors, keepsAll),
    ...makeRelatedStores(relatives.outcomesFor(settings.seed)),
  ];
  if (key !== undefined) {
    admitPlanHosts(compiled, options.allowHosts);
    await requireSameModels(compiled.plan.models, record, options.serverMoved);
    if (hasSameFiles(start, compiled)) stores.push(new KeptHooks(listOutcomes(record), key));
  }
  const run = { input: jsonOption('input', settings.input), seed: settings.seed };
  const { scoring, warning } = await findScoring(folder, run, settings);
  if (warning) warnings.push(warning);
  const parent = { folder, stores, knownModels: new KnownModels(new Map(), undefined, findListedModels(ancestors)) };
  const continued = continuation && { continues: true as const, notice: continuation.why };
  const extras = {
    parent,
    raisedLimits,
    scenario,
    oracle,
    branch,
    scoring,
    warnings,
    isUnsigned: !isSigned,
    ...continued,
  };
  return startRun(compiled, settings, extras, watcher);
}
