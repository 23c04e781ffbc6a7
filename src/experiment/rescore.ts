import { dirname, resolve } from 'node:path';
import { readPlan } from '../api/plan-text.js';
import { openSandbox, sandboxChoice } from '../api/sandbox.js';
import { openJournal, runFieldsOf } from '../api/start.js';
import { SimAgentError } from '../base/errors.js';
import { createFolder, listJournals } from '../journal/folders.js';
import { readEvents } from '../journal/reader.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { Texts } from '../roles/kit/texts.js';
import { ParentStore } from '../runner/parent-store.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { Cap } from './cap.js';
import { trialReplayer } from './replay-sweep.js';
import { goldProblem } from './scoring/score-trial.js';
import { type PreparedSweep, scorersOf, sharedBy } from './start-sweep.js';
import { fieldsOf, readCap, readComparisons, readPanel } from './study.js';
import { carryOut, type Sweep } from './sweep.js';
import { groupsOf, homeOf, readSweep, type Slot } from './sweep-record.js';
import { requireAgent } from './variants.js';

/** Applies the scorers of another file to a sweep's trials. The new record lies inside the sweep's, which stays as it is. */
export async function prepareRescore(folder: string, file: string, options: SandboxOptions): Promise<PreparedSweep> {
  const judged = new ParentStore();
  const home = homeOf(readSweep(folder));
  const original = readSweep(home, judged.add);
  for (const earlier of listJournals(home)) readEvents(earlier, judged.add);

  const text = readPlan({ plan: file });
  const fields = fieldsOf(text);
  const texts = new Texts(original.start.texts);
  const panel = readPanel(fields, text, original.start.goldColumns, texts);
  const comparisons =
    readComparisons(
      fields,
      original.start.variants.map(({ name }) => name),
    ) ?? original.start.comparisons;
  const maxCostUsd = readCap(fields);
  if (panel.scorers.length === 0) fields.error('This has no (scorer …) to apply. Add one.');
  // The file may be the whole experiment, but the trials are those that were run.
  for (const name of ['dataset', 'scenarios', 'repeats', 'variant']) fields.each(name);
  fields.finish();
  const agents = original.start.variants.flatMap((variant) => variant.agents);
  for (const { each } of panel.scorers) if (each) requireAgent(each, agents, fields.diagnostics);
  fields.diagnostics.throwIfErrors();
  for (const [{ row }] of groupsOf(original) as Iterable<[Slot]>) {
    const problem = goldProblem(panel, row.gold);
    if (problem) throw new SimAgentError(`In the row ${row.id} of ${home}: ${problem}`);
  }

  const choice = sandboxChoice(options, original.start);
  const isolation = await openSandbox([panel.needs], choice);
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
    scorers: scorersOf(panel),
  };
  const { journal, release } = openJournal(own, text, start);
  const replayed = trialReplayer(original);
  const sweep: Sweep = {
    record: { folder: own, start, trials: [] },
    journal,
    panel,
    judged,
    models: [],
    cap: new Cap(maxCostUsd),
    surroundings: { ...sharedBy(journal, dirname(resolve(home))), isolation },
    conductOf: (slot) => original.trials[slot.trial] && replayed(slot),
  };
  return { record: sweep.record, maxCostUsd, run: (control) => carryOut(sweep, control).finally(release) };
}
