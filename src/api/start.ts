import { rmSync } from 'node:fs';
import { SimAgentError, Stop } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { VERSION } from '../base/package.js';
import { type Compiled, compile, type PlanText } from '../compiler/compile.js';
import type { RunFields } from '../journal/event-fields.js';
import type { Oracle, Scenario, StartEvent } from '../journal/events.js';
import { createFolder, DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import type { Policy } from '../journal/format.js';
import { FORMAT_VERSION } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import { lockFolder } from '../journal/lock.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { Views } from '../journal/views.js';
import type { Listeners } from '../journal/writer.js';
import { JournalWriter } from '../journal/writer.js';
import { Cache } from '../runner/cache.js';
import type { Store } from '../runner/effect.js';
import type { RunResult } from '../runner/result.js';
import type { Surroundings } from '../runner/setup.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { portablePath } from '../syntax/sources.js';
import { listSources, writeCopies } from './archive.js';
import { execute, type Prepared } from './execute.js';
import { jsonOption, type LiveOptions, type RunOptions, type Watch } from './options.js';
import { modelFor, placeOf, readPlan } from './plan-text.js';
import { openSandbox } from './sandbox.js';

export function compileFor(options: RunOptions): Compiled {
  const text = readPlan(options);
  return compile(text, {
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text),
  });
}

export function prepareRun(options: RunOptions): Prepared {
  const compiled = compileFor(options);
  return { compiled, run: (live) => startRun(compiled, { ...options, ...live }) };
}

/** What a run has besides its options, as a fork or as a scenario. */
export interface Lineage {
  parent?: { folder: string; store: Store };
  raisedLimits?: Record<string, number>;
  oracle?: Oracle | null;
  scenario?: Scenario | null;
}

/** What a run is given, besides its plan. */
export type Given = Pick<StartEvent, 'input' | 'seed' | 'transcripts'> &
  Partial<Pick<StartEvent, 'format' | 'raisedLimits' | 'parent' | 'cache' | 'oracle' | 'scenario' | 'policy'>> &
  SandboxOptions & {
    /** Where the plan lies, if the journal is for another machine. */ place?: Pick<
      StartEvent['plan'],
      'folder' | 'relativeFolder'
    >;
  };

/** Runs a compiled plan in a new journal. */
export async function startRun(
  compiled: Compiled,
  options: RunOptions & Watch,
  { parent, raisedLimits, oracle, scenario }: Lineage = {},
): Promise<RunResult> {
  const { seed = 0, transcripts = true, journalDir = DEFAULT_JOURNAL_DIR, cache, sandbox, image } = options;
  const input = jsonOption('input', options.input);
  if (options.policy === 'ask_orchestrator' && scenario?.driver !== 'probe')
    throw new SimAgentError('Only probe has an orchestrator to ask. Choose another policy.');
  const stores = [...(parent ? [parent.store] : []), ...(cache === undefined ? [] : [new Cache(cache)])];
  const isolation = await openSandbox([compiled.plan.needs], options);
  const folder = createFolder(journalDir, 'run');
  const from = (path: string | undefined): string | null => (path === undefined ? null : portablePath(folder, path));
  const given = {
    input,
    seed,
    sandbox,
    image,
    transcripts,
    raisedLimits,
    oracle,
    scenario,
    policy: options.policy,
    parent: from(parent?.folder),
    cache: from(cache),
  };
  return runInFolder(compiled, folder, given, { ...options, stores, isolation, ledger: new Ledger(journalDir) });
}

/** Runs a compiled plan in a folder that is empty. */
export async function runInFolder(
  compiled: Compiled,
  folder: string,
  given: Given,
  surroundings: Surroundings & LiveOptions,
): Promise<RunResult> {
  // A driver takes its texts as it goes, so the journal has to hold them all.
  if (given.scenario)
    Object.assign(compiled.texts.used, (await import('../scenario/texts.js')).ALL_TEXTS, compiled.texts.archived);
  const start = startEvent(compiled, folder, given);
  const { journal, release } = openJournal(folder, compiled, start, surroundings);
  return execute({ ...surroundings, plan: compiled.plan, start }, journal, surroundings.dev).finally(release);
}

function startEvent(compiled: Compiled, folder: string, given: Given): StartEvent {
  const {
    input,
    raisedLimits = {},
    oracle = null,
    scenario = null,
    policy = scenario ? ((scenario.config.policy as Policy | null) ?? 'auto_approve') : 'ask',
  } = given;
  const { plan, set } = compiled;
  return {
    type: 'start',
    ...runFieldsOf(compiled, folder, given),
    limits: plan.limits,
    raisedLimits,
    params: plan.params,
    set,
    input,
    oracle,
    scenario,
    policy,
  };
}

export function runFieldsOf(
  text: PlanText & Pick<Compiled, 'model' | 'texts'>,
  folder: string,
  given: Omit<Given, 'input'>,
): RunFields {
  const { seed, transcripts, parent = null, cache = null, sandbox = null, image = null } = given;
  return {
    format: given.format ?? FORMAT_VERSION,
    version: VERSION,
    time: Date.now(),
    plan: { ...placeOf(text, folder), ...given.place },
    sources: listSources(text),
    model: typeof text.model === 'function' ? { function: true } : (text.model ?? null),
    texts: text.texts.used,
    seed,
    transcripts,
    sandbox,
    image,
    parent,
    cache,
  };
}

/** A run has started once its first event is written. Before that, a failure leaves nothing behind. */
export function openJournal(
  folder: string,
  text: PlanText,
  start: StartEvent | SweepEvent,
  listeners?: Listeners,
): { journal: JournalWriter; release(): void } {
  let views: Views | undefined;
  let journal: JournalWriter | undefined;
  try {
    const unlock = lockFolder(folder);
    writeCopies(folder, text, start);
    views = new Views(folder, start.type === 'start' && start.transcripts);
    journal = new JournalWriter(views, listeners);
    journal.append(start);
    journal.write();
    const release = (): void => {
      views?.close();
      unlock();
    };
    return { journal, release };
  } catch (error) {
    journal?.close();
    views?.close();
    rmSync(folder, { recursive: true, force: true });
    throw fileError('write to', folder, error instanceof Stop ? error.cause : error);
  }
}
