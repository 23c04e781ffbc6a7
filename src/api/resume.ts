import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { suggest } from '../base/text.js';
import { type Compiled, compile } from '../compiler/compile.js';
import type { StartEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import { lockFolder } from '../journal/lock.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import { Views } from '../journal/views.js';
import { JournalWriter } from '../journal/writer.js';
import { Cache } from '../runner/cache.js';
import type { Store } from '../runner/effect.js';
import { type Limits, RUN_LIMITS, type RunLimitName, raiseLimits } from '../runner/limits.js';
import { ParentStore } from '../runner/parent-store.js';
import type { RunResult } from '../runner/result.js';
import { Resuming } from '../runner/resuming.js';
import { execute, type Prepared, writeResult } from './execute.js';
import type { LiveOptions, ResumeOptions, Watch } from './options.js';
import { currentPlan, recordedOverrides, requireFunction } from './plan-text.js';
import { replayRecord } from './replay.js';

/** Takes a run's folder over. It is let go when the run that this gives has ended. */
export function prepareResume(folder: string, options: ResumeOptions): Prepared {
  const unlock = lockFolder(folder);
  let views: Views | undefined;
  const release = (): void => {
    views?.close();
    unlock();
  };
  try {
    let compiled: Compiled | undefined;
    const ids = new Set<string>();
    let calls = 0;
    // The views are written anew as the record is read, since a kill may have left them behind it.
    const record = readRecord(folder, (event) => {
      if (event.type === 'start') compiled = compileUnchanged(folder, event, options);
      if (event.type === 'start') views = new Views(folder, event.transcripts);
      if (event.type === 'message' || event.type === 'settings') ids.add(event.id);
      if (event.type === 'outcome' && event.kind === 'model') calls += 1;
      views?.add(event, event.seq);
    });
    const reopened = { compiled: compiled as Compiled, views: views as Views, record, ids };
    reopened.views.flush();
    const { limits } = reopened.compiled.plan;
    raiseLimits(limits, record.raisedLimits);
    raiseLimits(limits, checkRaised(options.limits ?? {}, limits));
    return {
      compiled: reopened.compiled,
      calls,
      run: (live) => goOn(reopened, { ...options, ...live }).finally(release),
    };
  } catch (error) {
    release();
    throw fileError('write to', folder, error);
  }
}

async function goOn(
  { compiled, views, record, ids }: { compiled: Compiled; views: Views; record: RunRecord; ids: Set<string> },
  options: ResumeOptions & LiveOptions & Watch,
): Promise<RunResult> {
  const { start, folder, tail, digests } = record;
  const { signal, onText, onEvent, dev } = options;
  const setup = {
    plan: compiled.plan,
    seed: start.seed,
    signal,
    onText,
    digests,
    past: new Resuming(record),
    ledger: new Ledger(dirname(folder)),
  };
  try {
    if (record.end?.status === 'completed') return writeResult(await replayRecord(record));
    const stores = storesFor(record, options);
    const journal = new JournalWriter(views, onEvent, { tail, ids });
    journal.append({ raisedLimits: options.limits ?? {}, time: Date.now(), type: 'resume' });
    return await execute({ ...setup, stores }, journal, start.input, dev);
  } catch (error) {
    throw fileError('write to', folder, error);
  }
}

/** A fork goes on drawing on its parent, and a run on its cache, if they are still there. */
function storesFor({ start, folder }: RunRecord, { cache }: ResumeOptions): Store[] {
  const parent = start.parent && resolve(folder, start.parent);
  const cacheDir = cache ?? (start.cache ? resolve(folder, start.cache) : undefined);
  return [
    ...(parent && isJournal(parent) ? [new ParentStore(parent)] : []),
    ...(cacheDir ? [new Cache(cacheDir)] : []),
  ];
}

function compileUnchanged(folder: string, start: StartEvent, { model }: ResumeOptions): Compiled {
  const refusal = (what: string): SimAgentError =>
    new SimAgentError(
      `${what}, so this run cannot be resumed. Undo that, or run "sim-agent fork ${folder}", which pays only for the calls that differ.`,
    );
  const text = currentPlan({ folder, start });
  if (text.document.text !== start.plan.text) throw refusal(`${text.document.file} has changed since the run began`);
  for (const { path, hash } of start.sources) {
    if (text.sources.read(path).hash !== hash) throw refusal(`${path} has changed since the run began`);
  }
  if (model && (start.model === null || typeof start.model === 'string'))
    throw refusal('The option model would change the model');
  requireFunction(start, model);
  const overrides = recordedOverrides(start);
  return compile(text, { ...overrides, model: model ?? overrides.model });
}

function checkRaised(raised: Record<string, number>, limits: Limits): Record<string, number> {
  for (const [name, value] of Object.entries(raised)) {
    if (!RUN_LIMITS.includes(name as RunLimitName))
      throw new SimAgentError(`"${name}" is not a run-wide limit.${suggest(name, RUN_LIMITS)}`);
    const kind = name === 'max_cost_usd' ? 'a number' : 'a whole number';
    if (!(name === 'max_cost_usd' ? Number.isFinite(value) : Number.isSafeInteger(value)))
      throw new SimAgentError(`The limit ${name} must be ${kind}.`);
    const current = limits[name as RunLimitName];
    if (current === null || value < current) {
      throw new SimAgentError(
        `A resume can only raise ${name}, which is ${current ?? 'unlimited'}. To lower it, change the plan and fork the run.`,
      );
    }
  }
  return raised;
}
