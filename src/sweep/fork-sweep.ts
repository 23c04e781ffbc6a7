import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { refuseLinkedLedger } from '../journal/links.js';
import { withModulePath } from '../models/providers/providers.js';
import type { SweepOutcome } from '../records/reports/report-types.js';
import { SweepRecord } from '../records/sweeps/sweep-record.js';
import { sandboxChoice } from '../runs/needs.js';
import { currentPlan, findPlanFolder, requireFunction } from '../runs/plan-text.js';
import { chooseCache, findHanded, requireHandOver } from '../runs/trust/hand-over.js';
import { isSigned } from '../runs/trust/signature.js';
import { findForkedSweep } from './inheritance.js';
import { type ForkedSweep, type StartSweepOptions, startSweep } from './start-sweep.js';
import { listCarriedPlans, listStudyRisks } from './study-hand-over.js';
import type { PlaceTrials, SweepWatcher } from './sweep.js';
import type { SweepKind } from './sweep-kind.js';

/** A new sweep, which takes from its parent whatever the options leave out, but for the number of rows. */
export async function startFork<Report extends SweepOutcome>(
  kind: SweepKind<Report>,
  named: string,
  options: Partial<StartSweepOptions> & { onNotice?: (text: string) => void },
  place: PlaceTrials,
  watcher?: SweepWatcher,
  collect?: (parent: SweepRecord) => Promise<void>,
): Promise<Report> {
  const record = findForkedSweep(named);
  const { start, folder } = record;
  requireFunction(start, options.model);
  const handed = findHanded(record, { plan: options.file, source: options.source });
  // The record's own copy of a text names the same plans and rows.
  const isSame = !handed || (options.file !== undefined && handed.plan === undefined);
  if (isSame && start.hasGivenRows && !options.rows)
    throw new SimAgentError("This sweep's rows were handed to the library. Hand them over again, as the option rows.");
  const model =
    typeof start.model === 'string'
      ? withModulePath(start.model, (path) => resolve(findPlanFolder(record), path))
      : undefined;
  const isOwn = isSigned(start);
  const { cache, warning } = chooseCache(record, isOwn, options.cache);
  if (warning) tell(options.onNotice, warning);
  const settings = {
    ...options,
    cache,
    ...sandboxChoice(options, start),
    ...(handed
      ? { file: handed.plan, source: handed.source }
      : start.plan.file === null
        ? { source: start.plan.text }
        : { file: currentPlan(record).document.file }),
    plans: options.plans ?? (isSame ? start.plans : undefined),
    model: options.model ?? model,
    seed: options.seed ?? start.seed,
    transcripts: options.transcripts ?? start.transcripts,
    journalDir: options.journalDir ?? dirname(folder),
  };
  if (!isOwn) refuseLinkedLedger(settings.journalDir);
  const parent: ForkedSweep = {
    folder,
    start,
    requireHandOver: (study, strategy, model) =>
      requireHandOver({
        record,
        isOwn,
        text: study,
        given: { ...options, plan: options.file },
        chosen: { model, image: start.image },
        carriedPlans: isSame && !options.plans ? Object.keys(listCarriedPlans(start.plans, study.sources)) : [],
        listRisks: () => listStudyRisks(study, strategy, isOwn),
      }),
  };
  if (record instanceof SweepRecord && record.isLeftOnQueue) await collect?.(record);
  return startSweep(kind, settings, place, watcher, parent);
}
