import { fileError } from '../base/files.js';
import type { Compiled } from '../compiler/compile.js';
import type { StartEvent } from '../journal/events.js';
import { isCall } from '../journal/format.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import { Reopening } from '../journal/reopening.js';
import { withLimitsRaised } from '../runner/limits.js';
import type { RunResult } from '../runner/result.js';
import { Resuming } from '../runner/resuming.js';
import type { Surroundings } from '../runner/setup.js';
import { execute, writeResult } from './execute.js';
import type { LiveOptions } from './options.js';
import { replayRecord } from './replay.js';

/** A run's folder, taken over by this process. Either method lets it go again. */
export interface Reopened {
  compiled: Compiled;
  record: RunRecord;
  calls: number;
  goOn(raisedLimits: Record<string, number>, surroundings: Surroundings & LiveOptions): Promise<RunResult>;
  release(): void;
}

/** `compileFor` may refuse, and then nothing is touched. */
export async function reopen(folder: string, compileFor: (start: StartEvent) => Compiled): Promise<Reopened> {
  const reopening = new Reopening(folder);
  const { release } = reopening;
  let compiled: Compiled | undefined;
  let calls = 0;
  const record = await reopening.orRelease(() =>
    readRecord(folder, (event) => {
      if (event.type === 'start') compiled = compileFor(event);
      if (event.type === 'outcome' && isCall(event.kind)) calls += 1;
      reopening.add(event);
    }),
  );
  const plan = withLimitsRaised((compiled as Compiled).plan, record.raisedLimits);

  const goOn: Reopened['goOn'] = async (raisedLimits, surroundings) => {
    try {
      if (record.end?.status === 'completed') return writeResult(await replayRecord(record, { ...surroundings, plan }));
      const journal = reopening.resume(record.tail, raisedLimits, surroundings);
      const setup = {
        digests: record.digests,
        ...surroundings,
        plan: withLimitsRaised(plan, raisedLimits),
        start: record.start,
        past: new Resuming(record),
      };
      return await execute(setup, journal, surroundings.dev);
    } catch (error) {
      throw fileError('write to', folder, error);
    } finally {
      release();
    }
  };
  return { compiled: { ...(compiled as Compiled), plan }, record, calls, goOn, release };
}
