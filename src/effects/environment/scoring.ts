// A scorer's command, once its trial's environment has gone.

import { Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import type { CommandVerdict } from '../../journal/schemas/environment-event.js';
import { CHANGE_LIMITS } from '../../sandbox/environment/changes.js';
import { hashApartCommand, loadApartCommand } from '../../sandbox/environment/requests.js';
import type { ApartRequest, OwnScript } from '../../sandbox/environment/spec.js';
import { explainMissingScript } from '../../sandbox/environment/staging.js';
import type { EffectEnvironment } from '../effect.js';
import { untilInterrupted } from '../until-interrupted.js';
import { runApart } from './commands.js';
import { openEnvironment, requireSoundTask } from './life.js';

const FORK = 'Fork the sweep with this scorer, which runs the commands again and reuses the replies.';

/** Gives what it gave as its trial ended. A command that is new runs on what the record has of the agents' work. */
export async function runScorer(
  request: ApartRequest,
  folder: string,
  outside: EffectEnvironment,
  script?: OwnScript,
): Promise<CommandVerdict> {
  const { ended } = outside;
  if (!ended)
    throw new Stop('scorer_error', 'This trial had no environment to score. Declare one, and fork the sweep.');
  const { verdicts, running, isWhole, changes, base } = ended.event;
  const command = loadApartCommand(request, folder);
  const known = verdicts[hashApartCommand(command)];
  // A busy machine may have been why it timed out.
  if (known && !(known.stopped === 'timeout' && ended.isRescored && running.length === 0 && isWhole)) return known;
  if (running.length > 0)
    throw new Stop(
      'scorer_error',
      `Processes were running when this trial ended (${clip(running.join(', '), 100)}), and a record keeps only files. ${FORK}`,
    );
  if (!isWhole)
    throw new Stop(
      'scorer_error',
      `The record lacks some of what the agents left. It keeps ${CHANGE_LIMITS.entries} files and ${CHANGE_LIMITS.megabytes} MB, and no hard link, pipe, secret, shared memory or name that is not UTF-8. ${FORK}`,
    );
  const placed = ended.findRequest();
  if (!placed)
    throw new Stop('scorer_error', "This needs the trial's environment. Give this file the study's (environment …).");
  if (placed.request.task) await requireSoundTask(placed, outside);
  const environment = await openEnvironment(
    placed,
    { mounted: placed.mounted, apartFolders: command.mounted },
    outside,
  );
  try {
    if (environment.base !== base)
      throw new Stop('scorer_error', `The environment's image, files or setup are not those of the trial. ${FORK}`);
    // A sweep has checked its own scorers, but not those of a rescoring.
    const problem = script && explainMissingScript(script, environment.setup.workdir);
    if (problem) throw new Stop('scorer_error', `This scorer ${problem}`);
    await untilInterrupted(outside, (signal) => environment.restore(changes, signal));
    return await runApart(environment, command, outside);
  } finally {
    await environment.close();
  }
}
