import { findJournal } from '../../journal/folders.js';
import { prepareAnyResume } from '../../library/any-record.js';
import type { QueueOptions } from '../../queue/options.js';
import type { LiveFlags } from '../live/live-run.js';
import { showLaunch } from '../live/show-launch.js';
import { printNotice } from '../live/status-line.js';
import type { JournalFlags } from '../output.js';
import { limitsFrom, type ScenarioFlags } from '../run-flags.js';

interface ResumeFlags
  extends LiveFlags,
    JournalFlags,
    QueueOptions,
    Pick<ScenarioFlags, 'set' | 'model' | 'policy' | 'driverModel' | 'roundup'> {
  limit?: Record<string, string>;
  cache?: string;
  allowHosts?: string[];
  plan?: string;
  takeOver?: boolean;
  startOver?: boolean;
  stateKept?: boolean;
  serverMoved?: boolean;
}

export default async function resume(run: string, flags: ResumeFlags): Promise<number> {
  if (flags.save !== undefined) (await import('../../scenario/saving.js')).checkSaveTarget(flags.save, flags.force);
  const { takeOver, startOver, stateKept, serverMoved, cache, sandbox, image, plan, queue, priority } = flags;
  const { set: params, model, policy, driverModel, roundup, allowHosts } = flags;
  const options = {
    limits: limitsFrom(flags.limit),
    takeOver,
    startOver,
    stateKept,
    serverMoved,
    cache,
    sandbox,
    image,
    plan,
    params,
    model,
    policy,
    driverModel,
    roundup,
    allowHosts,
    queue,
    priority,
    onNotice: printNotice,
  };
  return showLaunch(prepareAnyResume(findJournal(run, flags.journalDir), options), flags);
}
