import { SimAgentError } from '../base/errors.js';
import type { JsonObject } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { admitPlanHosts } from '../compiler/reach.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import type { Store } from '../effects/stores/store.js';
import { createFolder, DEFAULT_JOURNAL_DIR, isBelowTrials } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import type { RunResult } from '../records/runs/result.js';
import { portablePath } from '../syntax/sources.js';
import type { Execution } from './execute.js';
import { executeLive } from './execute.js';
import type { ForkScoring } from './fork-scoring.js';
import { readInputFiles } from './input-files.js';
import type { JournalWork } from './life-cycle.js';
import { withJournal } from './life-cycle.js';
import { meetNeeds } from './needs.js';
import type { RunOptions } from './options.js';
import { jsonOption } from './options.js';
import { driversFor, modelFor, readPlan } from './plan-text.js';
import type { RunInputs } from './start-event.js';
import { startEvent } from './start-event.js';
import { stampRun } from './unchanged.js';
import type { Watch, Watcher } from './watch.js';
import { servicesFor } from './watch.js';

/** What a run has besides its options, as a fork or as a scenario. */
interface RunExtras
  extends Pick<RunInputs, 'raisedLimits' | 'oracle' | 'scenario' | 'continues' | 'isUnsigned' | 'branch'> {
  parent?: { folder: string; stores: Store[]; knownModels: RunServices['knownModels'] };
  budget?: RunServices['budget'];
  scoring?: ForkScoring;
  warnings?: string[];
  notice?: string;
}

export function compileFor(options: RunOptions, drivers: Record<string, string | undefined> = {}): Compiled {
  const text = readPlan(options);
  return compile(text, {
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text),
    drivers: driversFor(drivers, text),
  });
}

export async function runPlan(options: RunOptions, watcher?: Watcher): Promise<RunResult> {
  return startRun(compileFor(options), options, {}, watcher);
}

/** Runs a compiled plan in a new folder of the journal directory. */
export async function startRun(
  compiled: Compiled,
  options: RunOptions,
  { parent, budget, scoring, warnings, notice, ...extras }: RunExtras,
  watcher?: Watcher,
): Promise<RunResult> {
  admitPlanHosts(compiled, options.allowHosts);
  const { seed = 0, transcripts = true, journalDir = DEFAULT_JOURNAL_DIR, cache, sandbox, image, policy } = options;
  const folders = [options.inputFolder ?? '.', compiled.sources.folder];
  const given = jsonOption('input', options.input);
  const { input, contents } = await readInputFiles(given, compiled, { folders, parent: parent?.folder });
  if (policy === 'ask_orchestrator' && extras.scenario?.driver !== 'probe')
    throw new SimAgentError('Only probe has an orchestrator to ask. Choose another policy.');
  const watch = { ...options, ...(await watcher?.({ compiled, scenario: extras.scenario, policy, warnings, notice })) };
  const services: RunServices = {
    ...servicesFor(watch),
    stores: [...(parent?.stores ?? []), ...(cache === undefined ? [] : [new Cache(cache)])],
    sandbox: await meetNeeds([compiled.plan.needs], options),
    ledger: new Ledger(journalDir),
    knownModels: parent?.knownModels,
    budget,
    scoring: scoring?.inEnvironment,
    ...(extras.continues && parent && trialServices(parent.folder)),
  };
  const stamps = await stampRun(compiled, [journalDir, cache ?? []].flat());
  const folder = createFolder(journalDir, 'run');
  const from = (path: string | undefined): string | null => (path === undefined ? null : portablePath(folder, path));
  const inputs = {
    ...extras,
    input,
    contents,
    seed,
    sandbox,
    image,
    transcripts,
    policy,
    tags: options.tags,
    note: options.note,
    stamps,
    parent: from(parent?.folder),
    cache: from(cache),
  };
  return runInFolder(compiled, folder, inputs, services, watch, scoring);
}

/** Runs a compiled plan in a folder that holds no journal yet. */
export function runInFolder(
  compiled: Compiled,
  folder: string,
  inputs: RunInputs,
  services: RunServices,
  watch: Watch = {},
  scoring?: ForkScoring,
): Promise<RunResult> {
  return withJournal(folder, 'new', () => prepareRun(compiled, { folder, services, scoring }, inputs, watch));
}

export async function prepareRun(
  compiled: Compiled,
  place: Pick<Execution, 'folder' | 'services' | 'isTrial' | 'scoring'>,
  inputs: RunInputs,
  watch: Watch,
): Promise<JournalWork<RunResult>> {
  // A driver takes its texts as it goes, so the journal has to hold them all.
  if (inputs.scenario)
    Object.assign(compiled.texts.used, (await import('../scenario/texts.js')).ALL_TEXTS, compiled.texts.archived);
  const start = startEvent(compiled, place.folder, inputs);
  return {
    opening: { start, text: compiled, contents: inputs.contents },
    listeners: watch,
    work: (journal) =>
      executeLive({ plan: compiled.plan, start, onScenario: watch.onScenario, journal, ...place }, watch.dev),
  };
}

/** A trial that is resumed by itself still changes nothing outside its record. */
export function trialServices(address: string): Pick<RunServices, 'sweep'> {
  return isBelowTrials(address) ? { sweep: {} } : {};
}
