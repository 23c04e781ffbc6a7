import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { declaresCostCap } from '../compiler/read-limits.js';
import { isTimedOut } from '../effects/kinds/command.js';
import { KnownModels } from '../effects/known-models.js';
import { ParentStore } from '../effects/stores/parent-store.js';
import type { JournalEvent } from '../journal/events.js';
import { createFolder, listJournals } from '../journal/folders.js';
import { FORMAT_VERSION } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import { readEvents } from '../journal/reader.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { Texts } from '../roles/kit/texts.js';
import { withJournal } from '../runs/life-cycle.js';
import { meetNeeds, sandboxChoice } from '../runs/needs.js';
import { readPlan } from '../runs/plan-text.js';
import { runFieldsOf } from '../runs/start-event.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { unscoredTrials } from './grid.js';
import { trialReplayer } from './replay-sweep.js';
import type { SweepReport } from './report.js';
import { goldProblem } from './scoring/score-trial.js';
import { scorersOf } from './start-sweep.js';
import { fieldsOf, readComparisons, readScorers, readSweepLimits } from './study.js';
import type { SweepControl, SweepWatcher } from './sweep.js';
import { runSweep } from './sweep.js';
import { SweepBudget } from './sweep-budget.js';
import { groupsOf, homeOf, readSweep, type Trial } from './sweep-record.js';
import { requireAgent } from './variants.js';

/** Applies the scorers of another file to a sweep's trials. The new record lies inside the sweep's, which stays as it is. */
export async function rescoreSweep(
  folder: string,
  file: string,
  options: SandboxOptions & SweepControl,
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  const judged = new ParentStore();
  const home = homeOf(readSweep(folder));
  // A command may have timed out only because the machine was busy, so it runs again.
  const keep = (event: JournalEvent): void => {
    if (!isTimedOut(event)) judged.add(event);
  };
  const original = readSweep(home, keep);
  for (const earlier of listJournals(home)) readEvents(earlier, keep);

  const text = readPlan({ plan: file });
  const fields = fieldsOf(text);
  const texts = new Texts(original.start.texts);
  const limits = readSweepLimits(fields);
  const scorers = readScorers(
    fields,
    text,
    { goldColumns: original.start.goldColumns, format: FORMAT_VERSION, limits },
    texts,
  );
  const comparisons =
    readComparisons(
      fields,
      original.start.variants.map(({ name }) => name),
    ) ?? original.start.comparisons;
  const maxCostUsd = limits.max_cost_usd;
  if (scorers.list.length === 0) fields.error('This has no (scorer …) to apply. Add one.');
  // The file may be the whole experiment, but the trials are those that were run.
  for (const name of ['dataset', 'scenarios', 'repeats', 'variant']) fields.each(name);
  fields.finish();
  const agents = original.start.variants.flatMap((variant) => variant.agents);
  for (const { each } of scorers.list) if (each) requireAgent(each, agents, fields.diagnostics);
  fields.diagnostics.throwIfErrors();
  for (const [{ row }] of groupsOf(original) as Iterable<[Trial]>) {
    const problem = goldProblem(scorers, row.gold);
    if (problem) throw new SimAgentError(`In the row ${row.id} of ${home}: ${problem}`);
  }

  const choice = sandboxChoice(options, original.start);
  const sandbox = await meetNeeds([scorers.needs], choice);
  const own = createFolder(home, 'rescore');
  const { seed, transcripts } = original.start;
  const { type, archives, goldColumns, rows, rowsHash, repeats, variants } = original.start;
  const given = runFieldsOf({ ...text, texts, model: undefined }, own, { ...choice, seed, transcripts, parent: '..' });
  const start: SweepEvent = {
    type,
    ...given,
    archives,
    goldColumns,
    rows,
    rowsHash,
    repeats,
    variants,
    maxCostUsd,
    comparisons,
    scorers: scorersOf(scorers),
  };
  const record = { folder: own, start, trials: [] };
  const replayed = trialReplayer(original);
  const tasks = unscoredTrials(record, (trial) => original.trials[trial.number] && replayed(trial));
  const control = { ...options, ...watcher?.({ record, maxCostUsd }) };
  return withJournal(own, 'new', async () => ({
    opening: { start, text },
    work(journal) {
      const ledger = new Ledger(dirname(resolve(home)));
      const services = { sandbox, ledger, knownModels: new KnownModels(new Map(), journal) };
      const budget = new SweepBudget(maxCostUsd, declaresCostCap(fields));
      return runSweep({ record, journal, scorers, judged, models: [], budget, services, tasks }, control);
    },
  }));
}
