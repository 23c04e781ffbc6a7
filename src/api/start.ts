import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import { Stop } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { VERSION } from '../base/package.js';
import { type Compiled, compile } from '../compiler/compile.js';
import type { StartEvent } from '../journal/events.js';
import { createFolder, DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { FORMAT_VERSION } from '../journal/format.js';
import { JournalWriter } from '../journal/writer.js';
import type { RunResult } from '../runner/result.js';
import { portablePath } from '../syntax/sources.js';
import { listSources, writeCopies } from './archive.js';
import { execute } from './execute.js';
import { jsonOption, type RunOptions, type Watch } from './options.js';
import { modelFor, readPlan, UNNAMED_PLAN } from './plan-text.js';

export function compileFor(options: RunOptions): Compiled {
  const text = readPlan(options);
  return compile(text, {
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text),
  });
}

/** Runs a compiled plan in a new journal. */
export function startRun(compiled: Compiled, options: RunOptions & Watch): Promise<RunResult> {
  const { seed = 0, transcripts = true, signal, onText } = options;
  const input = jsonOption('input', options.input);
  const folder = createFolder(options.journalDir ?? DEFAULT_JOURNAL_DIR, 'run');
  const start = startEvent(compiled, folder, { input, seed, transcripts });
  return execute(
    { plan: compiled.plan, seed, signal, onText },
    openJournal(folder, compiled, start, options),
    input,
    options.dev,
  );
}

function startEvent(
  compiled: Compiled,
  folder: string,
  run: Pick<StartEvent, 'input' | 'seed' | 'transcripts'>,
): StartEvent {
  const { document, sources, plan, set, model, texts } = compiled;
  return {
    type: 'start',
    format: FORMAT_VERSION,
    version: VERSION,
    time: Date.now(),
    plan: {
      file: document.file === UNNAMED_PLAN ? null : basename(document.file),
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
function openJournal(folder: string, compiled: Compiled, start: StartEvent, { onEvent }: RunOptions): JournalWriter {
  let journal: JournalWriter | undefined;
  try {
    writeCopies(folder, compiled, start.sources);
    journal = new JournalWriter(folder, start.transcripts, onEvent);
    journal.append(start);
    journal.write();
    return journal;
  } catch (error) {
    journal?.close();
    rmSync(folder, { recursive: true, force: true });
    throw fileError('write to', folder, error instanceof Stop ? error.cause : error);
  }
}
