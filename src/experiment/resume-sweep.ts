import { dirname, resolve } from 'node:path';
import { changedFile, currentPlan } from '../api/plan-text.js';
import { checkRaised } from '../api/raised-limits.js';
import { sameModel } from '../api/resume.js';
import { openSandbox, sandboxChoice } from '../api/sandbox.js';
import { SimAgentError } from '../base/errors.js';
import { Reopening } from '../journal/reopening.js';
import type { QueueEvent, SweepEvent } from '../journal/sweep-events.js';
import type { FunctionModel } from '../models/model.js';
import { Texts } from '../roles/kit/texts.js';
import { Cache } from '../runner/cache.js';
import { DEFAULT_LIMITS } from '../runner/limits.js';
import { ParentStore } from '../runner/parent-store.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { Cap } from './cap.js';
import { liveTrial, visitTrial } from './live-trials.js';
import type { QueueOptions } from './queue/options.js';
import { withQueue } from './queue/placement.js';
import { frozenFor, modelsOf, needsOf, type PreparedSweep, sharedBy } from './start-sweep.js';
import { compileStudy, type Study } from './study.js';
import { carryOut, type Sweep, type SweepControl } from './sweep.js';
import { forgetLiveCalls, groupsOf, readSweep, type SweepRecord } from './sweep-record.js';

export interface ResumeSweepOptions extends SweepControl, SandboxOptions, QueueOptions {
  /** A higher cap on the sweep's cost. */
  limits?: { max_cost_usd?: number };
  /** The same function again, if the sweep's model was one. */
  model?: FunctionModel;
  /** The default is the one that the sweep began with. */
  cache?: string;
}

export function prepareSweepResume(folder: string, options: ResumeSweepOptions): Promise<PreparedSweep> {
  const reopening = new Reopening(folder);
  return reopening.orRelease(async () => {
    const judged = new ParentStore();
    const digests = new Map<string, string>();
    let compiled: Study | undefined;
    let maxCostUsd = 0;
    let queued: QueueEvent | undefined;
    const record = readSweep(folder, (event) => {
      if (event.type === 'sweep') [compiled, maxCostUsd] = [compileUnchanged(folder, event, options), event.maxCostUsd];
      if (event.type === 'resume') maxCostUsd = event.raisedLimits.max_cost_usd ?? maxCostUsd;
      if (event.type === 'model') digests.set(event.model, event.digest);
      if (event.type === 'queue') queued = event;
      judged.add(event);
      reopening.add(event);
    });
    const [study, { start }] = [compiled as Study, record];
    const raisedLimits = checkRaised(options.limits ?? {}, { ...DEFAULT_LIMITS, max_cost_usd: maxCostUsd }, [
      'max_cost_usd',
    ]);
    const cap = capSoFar(record, raisedLimits.max_cost_usd ?? maxCostUsd);
    const cache = options.cache ?? (start.cache && resolve(folder, start.cache));
    const stores = cache ? [new Cache(cache)] : [];
    return withQueue(options, queued, async (place) => {
      const isolation = await openSandbox(needsOf(study, place), sandboxChoice(options, start));
      forgetLiveCalls(record.trials);

      const journal = reopening.resume(record.tail, raisedLimits);
      const sweep: Sweep = {
        record,
        journal,
        cap,
        judged,
        panel: study.panel,
        models: modelsOf(study),
        surroundings: {
          ...sharedBy(journal, dirname(folder), digests),
          stores,
          isolation,
          frozen: frozenFor(study, start),
        },
        conductOf: (slot) => liveTrial(record, study, slot),
        warm(group, store) {
          for (const slot of group) visitTrial(record, slot, store.keep);
        },
      };
      return {
        study,
        record,
        maxCostUsd: cap.maxUsd,
        run: (control) => carryOut(place.apply(sweep, study), control).finally(reopening.release),
      };
    });
  });
}

function compileUnchanged(folder: string, start: SweepEvent, { model }: ResumeSweepOptions): Study {
  if (start.parent !== null)
    throw new SimAgentError(
      `${folder} is a rescoring. Run "sim-agent report --rescore" again, which reuses what its judges said.`,
    );
  const text = currentPlan({ folder, start });
  const changed = changedFile(start, text);
  if (changed)
    throw new SimAgentError(
      `${changed} has changed since the sweep began, so it cannot be resumed. Undo that, or start a new sweep.`,
    );
  return compileStudy(text, sameModel(start, model), new Texts(start.texts), start.format);
}

/** A trial that was under way at a kill has spent money that only its own journal knows of. */
function capSoFar(record: SweepRecord, maxUsd: number): Cap {
  const cap = new Cap(maxUsd);
  for (const group of groupsOf(record)) {
    for (const slot of group) {
      const trial = record.trials[slot.trial];
      if (trial?.scores) cap.count(trial.usage.costUsd + trial.scoring.costUsd);
      else visitTrial(record, slot, (event) => 'usage' in event && cap.count(event.usage?.costUsd ?? 0));
    }
  }
  return cap;
}
