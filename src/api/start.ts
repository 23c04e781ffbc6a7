import { realpathSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { Stop } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { VERSION } from '../base/package.js';
import { type Compiled, compile } from '../compiler/compile.js';
import type { StartEvent } from '../journal/events.js';
import { createFolder, DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { FORMAT_VERSION } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import { lockFolder } from '../journal/lock.js';
import { Views } from '../journal/views.js';
import { JournalWriter } from '../journal/writer.js';
import { Cache } from '../runner/cache.js';
import type { ParentStore } from '../runner/parent-store.js';
import type { RunResult } from '../runner/result.js';
import { portablePath } from '../syntax/sources.js';
import { listSources, writeCopies } from './archive.js';
import { execute, type Prepared } from './execute.js';
import { jsonOption, type RunOptions, type Watch } from './options.js';
import { modelFor, readPlan, UNNAMED_PLAN } from './plan-text.js';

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

/** What a fork takes over. */
export interface Lineage {
  parent?: ParentStore;
  raisedLimits?: Record<string, number>;
}

/** Runs a compiled plan in a new journal. */
export async function startRun(
  compiled: Compiled,
  options: RunOptions & Watch,
  { parent, raisedLimits = {} }: Lineage = {},
): Promise<RunResult> {
  const { seed = 0, transcripts = true, journalDir = DEFAULT_JOURNAL_DIR, cache, signal, onText } = options;
  const input = jsonOption('input', options.input);
  const stores = [...(parent ? [parent] : []), ...(cache === undefined ? [] : [new Cache(cache)])];
  const folder = createFolder(journalDir, 'run');
  const from = (path: string | undefined): string | null => (path === undefined ? null : portablePath(folder, path));
  const start = startEvent(compiled, folder, {
    input,
    seed,
    transcripts,
    raisedLimits,
    parent: from(parent?.record.folder),
    cache: from(cache),
  });
  const { journal, release } = openJournal(folder, compiled, start, options);
  return execute(
    { plan: compiled.plan, seed, signal, onText, stores, ledger: new Ledger(journalDir) },
    journal,
    input,
    options.dev,
  ).finally(release);
}

function startEvent(
  compiled: Compiled,
  folder: string,
  run: Pick<StartEvent, 'input' | 'seed' | 'transcripts' | 'raisedLimits' | 'parent' | 'cache'>,
): StartEvent {
  const { document, sources, plan, set, model, texts } = compiled;
  return {
    type: 'start',
    format: FORMAT_VERSION,
    version: VERSION,
    time: Date.now(),
    plan: {
      file: document.file === UNNAMED_PLAN ? null : basename(realpathSync(document.file)),
      folder: sources.folder,
      relativeFolder: portablePath(folder, sources.folder),
      text: document.text,
    },
    sources: listSources(compiled),
    limits: plan.limits,
    params: plan.params,
    set,
    model: typeof model === 'function' ? { function: true } : (model ?? null),
    texts: texts.used,
    ...run,
  };
}

/** A run has started once its first event is written. Before that, a failure leaves nothing behind. */
function openJournal(
  folder: string,
  compiled: Compiled,
  start: StartEvent,
  { onEvent }: RunOptions,
): { journal: JournalWriter; release(): void } {
  let views: Views | undefined;
  let journal: JournalWriter | undefined;
  try {
    const unlock = lockFolder(folder);
    writeCopies(folder, compiled, start.sources);
    views = new Views(folder, start.transcripts);
    journal = new JournalWriter(views, onEvent);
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
