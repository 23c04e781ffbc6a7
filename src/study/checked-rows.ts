import { SimAgentError } from '../base/errors.js';
import { asText, isObject, type Json } from '../base/json.js';
import { suggest } from '../base/text.js';
import { Graph } from '../compiler/graph.js';
import { hasBytes } from '../dataset/bytes.js';
import type { Dataset } from '../dataset/dataset.js';
import { isTable } from '../dataset/files.js';
import { headerHint } from '../dataset/row-maker.js';
import { countRows, streamRows, withRowLimit } from '../dataset/rows.js';
import { isFileRef } from '../journal/files/file-ref.js';
import type { FileStore } from '../journal/files/file-store.js';
import { MAX_TRIALS } from '../journal/format.js';
import { findQuestion, NO_QUESTION } from '../kit/templates/question.js';
import type { Template, Use } from '../kit/templates/template.js';
import { isSameName } from '../records/rows/columns.js';
import { type Row, scorerInputOf } from '../records/rows/row.js';
import { goldProblem, listLabelColumns } from '../scoring/score-trial.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { findTypedTestProblem, listTypedTests, MissingCells, type TypedTest } from './cell-uses.js';
import { ColumnNeeds } from './column-needs.js';
import { FileNeeds, listStudyAttachments } from './file-needs.js';
import type { Preparation } from './row-environments.js';
import { hasEnvironment, type Study } from './study.js';
import { UnreadableGolds } from './unreadable-golds.js';
import type { Variant } from './variants.js';

export interface RowChoice {
  /** The default is the study's. */
  seed?: number;
  limitRows?: number;
  /** Is told, after the last row, how many `(unreadable skip)` left out. */
  onSkipped?: (rows: number) => void;
  /** For a sweep: where the rows' files go, and whether its plans run on this machine. */
  sweep?: { files: FileStore; isLocal: boolean; preparation: Preparation };
}

/** A study's rows, held to what its scorers and its templates need of them. */
export async function* checkedRows(study: Study, choice: RowChoice): AsyncGenerator<Row> {
  const rows = checkColumns(study, choice);
  if (!hasEnvironment(study)) return yield* rows;
  yield* (await import('./row-environments.js')).checkEnvironments(study, rows, choice.sweep?.preparation);
}

async function* checkColumns(
  study: Study,
  { seed = study.seed, limitRows, onSkipped, sweep }: RowChoice,
): AsyncGenerator<Row> {
  const { dataset, variants, repeats, scorers, analysis, diagnostics } = study;
  const needs = new ColumnNeeds(scorers, analysis, dataset.gold, dataset.hidden);
  const agents = variants.flatMap(({ compiled }) => [...compiled.declared.values()]);
  const planTemplates = [
    ...agents.flatMap(({ definition }) => definition.templates),
    ...(study.environment?.templates ?? []),
  ];
  const scorerTemplates = scorers.list.flatMap(({ templates }) => templates ?? []);
  const ofPlans = new InputUses(planTemplates, study, new Set(variants.flatMap(templatesAside)));
  const ofScorers = new InputUses(scorerTemplates, study);
  const missing = new MissingCells(variants.flatMap(listEntryTemplates));
  const labels = listLabelColumns(scorers);
  const golds = new UnreadableGolds(scorers, dataset.skipsUnreadable);
  const fileNeeds = new FileNeeds(study);
  const rightLabels = new Set<string>();
  let hasListedNumbers = false;
  const problemWith = (row: Row): string | undefined => {
    const { input, gold } = row;
    if (dataset.choices && gold !== null) rightLabels.add(asText(gold));
    missing.add(row);
    fileNeeds.add(row);
    hasListedNumbers ||= isNumberList(gold);
    return ofPlans.problemWith(input) ?? ofScorers.problemWith(scorerInputOf(row, labels)) ?? needs.problemWith(row);
  };
  let trials = 0;
  const dataRows = withRowLimit(addScorersNeeds(study), limitRows);
  const rows = streamRows(dataRows, seed, golds, problemWith, diagnostics, sweep?.files);
  for await (const row of rows) {
    trials += variants.length * repeats;
    if (trials > MAX_TRIALS)
      throw new SimAgentError(
        `This sweep has more than the limit of ${MAX_TRIALS} trials. Split it with (skip N) and (limit N).`,
      );
    yield row;
  }
  golds.check(dataset.name);
  onSkipped?.(golds.skipped);
  needs.checkAllWereSeen(dataset.name);
  const matching = scorers.list.find(({ method }) => method.place)?.method.place;
  if (hasListedNumbers && matching)
    diagnostics.warn(
      matching,
      'A gold is a list of numbers, and any one of them will score 1. If the whole list is the answer, write it as text.',
    );
  if (dataset.choices && !dataset.choices.shuffles && rightLabels.size === 1 && trials > 4 * variants.length * repeats)
    diagnostics.warn(
      dataset.choices.place,
      `The right choice is ${[...rightLabels]} in every row, so a model that likes that letter scores 1. Add (shuffle true).`,
    );
  ofPlans.report();
  ofScorers.report();
  missing.report(diagnostics, dataset.name);
  warnOfUnshown(study);
  fileNeeds.report();
  diagnostics.throwIfErrors();
  if (sweep) await fileNeeds.refuseBlindModels(sweep.isLocal);
}

/** How many rows would run without `--limit-rows`. Gives nothing if some row cannot be read. */
export async function countWholeRows(study: Study, seed: number): Promise<number | undefined> {
  const golds = new UnreadableGolds(study.scorers, study.dataset.skipsUnreadable);
  if (!golds.maySkip) return countRows(study.dataset);
  let count = 0;
  try {
    for await (const _ of streamRows(addScorersNeeds(study), seed, golds, () => undefined, new Diagnostics()))
      count += 1;
  } catch (error) {
    if (error instanceof SimAgentError) return undefined;
    throw error;
  }
  return count;
}

function addScorersNeeds(study: Study): Dataset {
  const { dataset, scorers } = study;
  const needsGold = goldProblem(scorers, null) !== undefined;
  const attachedColumns = listStudyAttachments(study);
  return {
    ...dataset,
    labels: listLabelColumns(scorers),
    numericGold: listNumericGold(study),
    needsGold,
    attachedColumns,
  };
}

/** The gold columns in which some scorer takes a number with a decimal point, and refuses one with a decimal comma. */
function listNumericGold({ dataset: { gold: columns }, scorers }: Study): string[] {
  return columns.filter((column) => {
    const makeGold = (cell: string): Json =>
      columns.length > 1 ? Object.fromEntries(columns.map((each) => [each, each === column ? cell : '1.5'])) : cell;
    return scorers.list.some(
      ({ method }) => method.problemWith?.(makeGold('1,5')) && !method.problemWith(makeGold('1.5')),
    );
  });
}

/** A list of class labels is a gold of two lists: their names, and their numbers. */
function isNumberList(gold: Json): boolean {
  const list = Array.isArray(gold) && gold.length === 2 && gold.every(Array.isArray) ? gold[1] : gold;
  return Array.isArray(list) && list.length > 1 && list.every((each) => typeof each === 'number');
}

/** Choices or shots that no prompt shows would quietly make another experiment. A hook may show anything. */
function warnOfUnshown({ dataset, variants, diagnostics }: Study): void {
  for (const column of ['choices', 'shots'] as const) {
    const shows = ({ compiled: { declared, plan } }: Variant): boolean => {
      const templates = [...declared.values()].flatMap(({ definition }) => definition.templates);
      const whole = templates
        .flatMap(({ uses }) => uses)
        .filter(({ name, member }) => name === 'input' && member === undefined);
      const asking = templates.flatMap(({ needs }) => needs).filter(({ asksQuestion }) => asksQuestion);
      const isNamed = templates.some(({ uses }) =>
        uses.some(({ name, member }) => name === 'input' && member === column),
      );
      return (
        [...plan.agents.values()].some(({ behaviour }) => behaviour.passesInputOn) ||
        plan.needs.hooks.length > 0 ||
        templates.length === 0 ||
        isNamed ||
        whole.length > (column === 'shots' ? asking.length : 0)
      );
    };
    const place = dataset[column]?.place;
    const blind = place && variants.find((variant) => !shows(variant));
    if (place && blind)
      diagnostics.warn(
        place,
        `No prompt of ${blind.name} shows these. If that is not meant, use input.${column} in one.`,
      );
  }
}

/** Those of the agent that every row goes to. */
function listEntryTemplates({ compiled: { plan, declared } }: Variant): Template[] {
  return [plan.entry].flat().flatMap((name) => declared.get(name)?.definition.templates ?? []);
}

/** Those of the agents that run only after a rejection, or never. */
function templatesAside({ compiled: { plan, declared } }: Variant): Template[] {
  const ahead = new Graph(plan).reach(plan.entry, ({ rejects }) => !rejects);
  return [...declared].flatMap(([name, { definition }]) => (ahead.has(name) ? [] : definition.templates));
}

/** The columns that some templates use, and whether the rows have them. */
class InputUses {
  private readonly unseen: Map<string, Use>;
  private readonly used: string[];
  /** The columns that are printed whole. */
  private readonly printed: string[];
  private readonly typedTests: TypedTest[];
  private hasQuestion = false;
  private columns: string[] = [];

  constructor(
    private readonly templates: Template[],
    private readonly study: Study,
    /** Those that a run may well do without. */
    private readonly aside = new Set<Template>(),
  ) {
    const uses = templates.flatMap((template) => template.uses).filter(({ name }) => name === 'input');
    this.unseen = new Map(
      uses.flatMap((use) => (use.member === undefined || use.member === 'size' ? [] : [[use.member, use]])),
    );
    this.typedTests = isTable(study.dataset.name) ? listTypedTests(templates) : [];
    this.used = [...this.unseen.keys()];
    this.printed = uses.flatMap(
      ({ isPrinted, member, path }) => (isPrinted && path === `input.${member}` && member) || [],
    );
  }

  problemWith(input: Json): string | undefined {
    this.hasQuestion ||= findQuestion(input) !== undefined;
    if (!isObject(input)) {
      // A list, or a text, has these without any column.
      for (const name of ['first', 'last']) this.unseen.delete(name);
      return undefined;
    }
    if (this.columns.length === 0) this.columns = Object.keys(input);
    const binary = this.used.find((name) => hasBytes(input[name] ?? null));
    if (binary !== undefined)
      return `a template uses input.${binary}, which holds bytes that are no image, PDF or sound. Leave it out.`;
    const file = this.printed.find((name) => [input[name]].flat().some(isFileRef));
    if (file !== undefined)
      return `a template prints input.${file}, which is a file, and only its hash would show. In a prompt, write {{ input.${file} | image }}.`;
    for (const name of this.unseen.keys()) {
      const column = Object.keys(input).find((key) => isSameName(key, name));
      if (Object.hasOwn(input, name)) this.unseen.delete(name);
      else if (column !== undefined)
        return `the column is "${column}" here, and a template uses input.${name}. Spell them alike.`;
    }
    return findTypedTestProblem(this.typedTests, input);
  }

  report(): void {
    const { dataset, diagnostics } = this.study;
    const needs = this.templates
      .filter((template) => !this.aside.has(template))
      .flatMap((template) => template.needs.filter(({ name }) => name === 'input'));
    const asking = needs.find(({ asksQuestion, member }) => asksQuestion && member === undefined);
    if (asking && !this.hasQuestion)
      diagnostics.error(
        asking.place,
        `In every row of ${dataset.name}, ${NO_QUESTION}. Rename a column, or name it here, like {{ input.${this.columns[0] ?? 'NAME'} }}.${headerHint(dataset)}`,
      );
    for (const [name, { place }] of this.unseen) {
      const why = this.whyMissing(name);
      const need = needs.find(({ member }) => member === name);
      if (need) diagnostics.error(need.place, `No row gives input.${name}: ${why}.${suggest(name, this.columns)}`);
      else diagnostics.warn(place, `No row gives input.${name}: ${why}.`);
    }
  }

  private whyMissing(name: string): string {
    const { gold, hidden, choices, name: source } = this.study.dataset;
    const isAmong = (columns: string[] = []): boolean => columns.some((column) => isSameName(column, name));
    if (isAmong(gold)) return 'it is gold, which only an oracle sees, as {{ gold }}';
    if (isAmong(hidden)) return 'it is hidden';
    return isAmong(choices?.columns) ? 'it has become a part of input.choices' : `${source} has no such column`;
  }
}
