import { dirname, resolve } from 'node:path';
import type { PlanText } from '../compiler/compiled.js';
import { admitHosts } from '../compiler/reach.js';
import { parseDataPath, readSkipsUnreadable, readTableFormat } from '../dataset/dataset.js';
import { KnownModels } from '../effects/calls/known-models.js';
import { createFolder } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import { refuseLinkedLedger } from '../journal/links.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { ReadEnvironment } from '../kit/commands/environment.js';
import type { Scope } from '../kit/definition.js';
import { Texts } from '../kit/texts.js';
import { addLabelLines } from '../labelling/label-lines.js';
import type { Plan } from '../plan/plan.js';
import { findRaceState, wantedTrials } from '../records/reports/race-report.js';
import type { SweepReport } from '../records/reports/report-types.js';
import { findHome } from '../records/rows/sweep-rows.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { requireGrid, SweepRecord } from '../records/sweeps/sweep-record.js';
import { withJournal } from '../runs/life-cycle.js';
import { meetNeeds, sandboxChoice } from '../runs/needs.js';
import { readPlan } from '../runs/plan-text.js';
import { recordCompiler } from '../runs/run-again.js';
import { makeRunFields } from '../runs/start-event.js';
import { requireHandOver } from '../runs/trust/hand-over.js';
import { isSigned, signStart } from '../runs/trust/signature.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import type { Scorers } from '../scoring/score-trial.js';
import { type Analysis, readAnalysis } from '../study/analysis.js';
import { checkRecordedRows } from '../study/column-needs.js';
import { recallBlindTrials } from '../study/file-needs.js';
import { parseExperiment, readScorers, readSweepLimits, requireScoredAgents } from '../study/study.js';
import { readStudyEnvironment } from '../study/study-environment.js';
import { compileVariant, trialReader } from './engine/live-trials.js';
import { planStages, type Stages } from './engine/stages.js';
import { SweepBudget } from './engine/sweep-budget.js';
import { collectDamage, loadJudges } from './inheritance.js';
import { readOverrides } from './overrides.js';
import { describeScorers } from './start-sweep.js';
import { runSweep, type SweepControl, type SweepWatcher } from './sweep.js';
import { GRID } from './sweep-kind.js';

/** Applies the scorers of another file to a sweep's trials. The new record lies inside the sweep's, which stays as it is. */
export async function rescoreSweep(
  folder: string,
  file: string,
  options: SandboxOptions & SweepControl & { allowHosts?: string[] },
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  const home = findHome(readSweep(folder));
  const original = readSweep(home);
  requireGrid(original);
  const damage = new Set<string>();
  const onDamage = collectDamage(damage, home);
  const judged = loadJudges(home, onDamage);

  const { text, texts, scorers, environment, maxCostUsd, asked } = await readRescoring(file, original);
  const choice = sandboxChoice(options, original.start);
  const isOwn = isSigned(original.start);
  requireHandOver({
    record: original,
    isOwn,
    text,
    given: { plan: file, image: options.image },
    chosen: { image: original.start.image },
    listRisks: () => (scorers.needs.sandbox ? [`the image ${choice.image}, for the scorers' commands`] : []),
  });
  if (!isOwn) refuseLinkedLedger(dirname(resolve(home)));
  admitHosts([scorers.scope], options.allowHosts);
  const sandbox = await meetNeeds([scorers.needs], choice);
  const own = createFolder(home, 'rescore');
  const { seed, transcripts } = original.start;
  const { type, archives, goldColumns, rows, rowsHash, repeats, variants, skippedRows, badTasks } = original.start;
  const given = makeRunFields({ ...text, texts, model: undefined }, own, {
    ...choice,
    seed,
    transcripts,
    parent: '..',
  });
  const start: SweepEvent = {
    type,
    ...given,
    archives,
    goldColumns,
    rows,
    rowsHash,
    skippedRows,
    badTasks,
    repeats,
    variants,
    maxCostUsd,
    ...asked,
  };
  // The scorers are the user's own, but the rows and the trials are only if the sweep is.
  if (isOwn) start.signature = signStart(start);
  const record = new SweepRecord(own, start);
  const read = trialReader(original);
  const compilePlan = recordCompiler();
  const isWanted = wantedTrials(record);
  const stages = (): Stages =>
    planStages(record, {
      runOf: (trial) => (isWanted(trial.number) ? original.trials[trial.number] && read(trial) : undefined),
    });
  const control = { ...options, ...(await watcher?.({ record, maxCostUsd })) };
  return withJournal(own, 'new', async () => ({
    opening: { start, text },
    listeners: { onAppend: record.add },
    work(journal) {
      const ledger = new Ledger(dirname(resolve(home)));
      const services = { sandbox, ledger, knownModels: new KnownModels(new Map(), journal) };
      const budget = new SweepBudget(maxCostUsd);
      return runSweep(
        {
          record,
          journal,
          scorers,
          judged,
          damage,
          models: [],
          budget,
          services,
          stages,
          findProblem: recallBlindTrials(original),
          isRescoring: true,
          findPlan(_, trial) {
            const recorded = isSigned(trial.start) ? compilePlan(trial) : undefined;
            return { environment: environment ?? recorded?.environment, needs: recorded?.needs };
          },
        },
        GRID,
        control,
      );
    },
  }));
}

interface Rescoring {
  text: PlanText;
  texts: Texts;
  scorers: Scorers & { scope: Scope };
  environment: ReadEnvironment | undefined;
  maxCostUsd: number;
  asked: Analysis & Pick<SweepEvent, 'overrides' | 'leftOut' | 'scorers' | 'metrics'>;
}

/** Reads the scorers of a file, and holds them to the rows that the sweep recorded. */
async function readRescoring(file: string, original: SweepRecord): Promise<Rescoring> {
  const { start } = original;
  const text = readPlan({ plan: file });
  const fields = parseExperiment(text);
  const texts = new Texts(start.texts);
  const limits = readSweepLimits(fields);
  const scorers = readScorers(fields, text, { ...start, limits }, texts);
  const environment = readStudyEnvironment(fields, text, texts);
  const race = start.race && { ...start.race, result: findRaceState(original) };
  const setting = {
    repeats: start.repeats,
    findPlan: (variant: number): Plan | undefined => compileVariant(original, variant)?.plan,
  };
  const analysis = readAnalysis(fields, start.variants, scorers, setting, { ...start, race });
  const overridesField = fields.get('overrides');
  const name = overridesField && parseDataPath(overridesField.at(0));
  const options = overridesField?.fields('(overrides …)', 1);
  const format = options && readTableFormat(options);
  options?.finish();
  if (scorers.list.length === 0) fields.error('This has no (scorer …) to apply. Add one.');
  const skipsUnreadable = fields.each('dataset').some(readSkipsUnreadable);
  // The file may be the whole experiment, but the trials are those that were run.
  for (const unused of ['scenarios', 'repeats', 'variant', 'models', 'seed', 'optimize']) fields.each(unused);
  fields.finish();
  const agents = start.variants.flatMap((variant) => variant.agents);
  requireScoredAgents(scorers, agents, fields.diagnostics);
  fields.diagnostics.throwIfErrors();

  const leftOut = checkRecordedRows(original, scorers, analysis, skipsUnreadable);
  const overrides =
    name === undefined
      ? undefined
      : await readOverrides({ name, folder: text.sources.folder, ...format }, original, scorers, leftOut);
  const described = describeScorers(scorers);
  const rescored = { folder: original.folder, start: { ...start, ...described } };
  described.scorers = await addLabelLines(rescored, scorers, { read: () => original, isParent: false });
  return {
    text,
    texts,
    scorers,
    environment,
    maxCostUsd: limits.max_cost_usd,
    asked: { ...analysis, ...described, overrides, ...(leftOut.length > 0 && { leftOut }) },
  };
}
