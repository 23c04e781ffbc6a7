import { dirname, resolve } from 'node:path';
import { withModulePath } from '../models/providers/providers.js';
import { sandboxChoice } from '../runs/needs.js';
import { currentPlan, planFolderOf, requireFunction } from '../runs/plan-text.js';
import type { SweepReport } from './report.js';
import type { StartSweepOptions } from './start-sweep.js';
import { startSweep } from './start-sweep.js';
import type { PlaceTrials, SweepWatcher } from './sweep.js';
import { homeOf, readSweep } from './sweep-record.js';

/** A new sweep, which takes from its parent whatever the options leave out, but for the number of rows. */
export async function startFork(
  named: string,
  options: Partial<StartSweepOptions>,
  place: PlaceTrials,
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  const record = readSweep(homeOf(readSweep(named)));
  const { start, folder } = record;
  requireFunction(start, options.model);
  const model =
    typeof start.model === 'string'
      ? withModulePath(start.model, (path) => resolve(planFolderOf(record), path))
      : undefined;
  const settings = {
    ...options,
    ...sandboxChoice(options, start),
    file: options.file ?? currentPlan(record).document.file,
    model: options.model ?? model,
    seed: options.seed ?? start.seed,
    transcripts: options.transcripts ?? start.transcripts,
    journalDir: options.journalDir ?? dirname(folder),
  };
  return startSweep(settings, place, watcher, folder);
}
