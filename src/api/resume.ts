import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { type Compiled, compile } from '../compiler/compile.js';
import type { StartEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import { readEvents } from '../journal/reader.js';
import type { RunRecord } from '../journal/record.js';
import type { ModelOverride } from '../models/declaration.js';
import type { FunctionModel } from '../models/model.js';
import { Cache } from '../runner/cache.js';
import type { Store } from '../runner/effect.js';
import { withLimitsRaised } from '../runner/limits.js';
import { ParentStore } from '../runner/parent-store.js';
import type { Prepared } from './execute.js';
import type { ResumeOptions } from './options.js';
import { changedFile, currentPlan, recordedOverrides, requireFunction } from './plan-text.js';
import { checkRaised } from './raised-limits.js';
import { reopen } from './reopen.js';
import { openSandbox, sandboxChoice } from './sandbox.js';

/** Takes a run's folder over. It is let go when the run that this gives has ended. */
export async function prepareResume(folder: string, options: ResumeOptions): Promise<Prepared> {
  const { compiled, record, calls, goOn, release } = await reopen(folder, (start) =>
    compileUnchanged(folder, start, options),
  );
  try {
    const raised = checkRaised(options.limits ?? {}, compiled.plan.limits);
    const isolation = await openSandbox([compiled.plan.needs], sandboxChoice(options, record.start));
    const surroundings = {
      ...options,
      isolation,
      stores: storesFor(record, options),
      ledger: new Ledger(dirname(folder)),
    };
    return {
      compiled: { ...compiled, plan: withLimitsRaised(compiled.plan, raised) },
      scenario: record.start.scenario,
      policy: record.start.policy,
      calls,
      run: (live) => goOn(raised, { ...surroundings, ...live }),
    };
  } catch (error) {
    release();
    throw error;
  }
}

/** A fork goes on drawing on its parent, and a run on its cache, if they are still there. */
function storesFor({ start, folder }: RunRecord, { cache }: ResumeOptions): Store[] {
  const stores: Store[] = [];
  if (start.parent && isJournal(resolve(folder, start.parent))) {
    const parent = new ParentStore();
    readEvents(resolve(folder, start.parent), parent.add);
    stores.push(parent);
  }
  const cacheDir = cache ?? (start.cache && resolve(folder, start.cache));
  return cacheDir ? [...stores, new Cache(cacheDir)] : stores;
}

function compileUnchanged(folder: string, start: StartEvent, { model }: ResumeOptions): Compiled {
  const text = currentPlan({ folder, start });
  const changed = changedFile(start, text);
  if (changed) {
    const cure = `Undo that, or run "sim-agent fork ${folder}", which pays only for the calls that differ.`;
    throw new SimAgentError(`${changed} has changed since the run began, so it cannot be resumed. ${cure}`);
  }
  const overrides = recordedOverrides(start);
  return compile(text, { ...overrides, model: sameModel(start, model) });
}

/** A resume takes a model only where the run's own was a function, which no journal can hold. */
export function sameModel(
  start: Pick<StartEvent, 'model'>,
  given: FunctionModel | undefined,
): ModelOverride | undefined {
  requireFunction(start, given);
  if (typeof start.model === 'object' && start.model) return given;
  if (given) throw new SimAgentError('A resume cannot change the model. Leave the option model out, or fork the run.');
  return start.model ?? undefined;
}
