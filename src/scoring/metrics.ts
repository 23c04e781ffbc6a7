import { posix } from 'node:path';
import type { Json } from '../base/json.js';
import type { Hook, ReturnShape } from '../effects/kinds/hook.js';
import { METRIC_KINDS } from '../journal/format.js';
import type { Metric } from '../journal/schemas/sweep-events.js';
import { isPairwise } from '../journal/trial-scores.js';
import { Definition, type Scope } from '../kit/definition.js';
import type { Limits } from '../plan/limits.js';
import { type Field, Fields } from '../syntax/fields.js';
import { keyword } from '../syntax/form.js';
import type { ConfidenceSource } from './confidence.js';
import { listScoreNames, type Method, SCORER_NAME } from './method.js';
import type { Scorer } from './scorer.js';

/** One trial, as a metric's hook sees it. `score` and `answer` are those of the scorer that the metric names, or of the first. */
export type MetricTrial = {
  row: string | number;
  repeat: number;
  input: Json;
  gold: Json;
  output: Json;
  score: number | null;
  answer: string | null;
  confidence: number | null;
  /** By each scorer's name. */
  scores: Record<string, number>;
};

/** For `metric-file`. It is called on all of a variant's trials, and again without each of up to 100 parts of them. */
export type MetricHook<Known = unknown> = (variant: {
  trials: (Omit<MetricTrial, keyof Known> & Known)[];
}) => number | null | Promise<number | null>;

export type HookValues = {
  value: number | null;
  replicates: (number | null)[];
  notFinite?: { hook: string; value: string };
};

export interface DeclaredMetric {
  /** As a sweep's first event has it. */
  described: Metric;
  confidence: ConfidenceSource;
  readClass?: Method['readClass'];
  hook?: Hook<HookValues>;
}

type Setting = { scorers: Scorer[]; scope: Scope; limits: Limits; goldColumns: string[] };

const MAX_BINS = 100;
const BUILT_IN = METRIC_KINDS.filter((kind) => kind !== 'hook');
const FORMS = `Write a metric as (metric NAME ${BUILT_IN.join('|')} SCORER), or as (metric NAME (metric-file "HOOK")).`;

const VALUES: ReturnShape<HookValues> = {
  expected: 'a number, or null where the metric is not defined',
  schema: (z) => z.custom<HookValues>(),
};

/** A `(metric-file "HOOK")` that stands by itself is named after its file. */
export function readMetrics(fields: Fields, setting: Setting): DeclaredMetric[] {
  const named = fields.each('metric').map((field) => ({ field, metric: readMetric(field, setting) }));
  const bare = fields.each('metric-file').map((field) => {
    const name = posix.parse(field.values[0]?.text.replaceAll('\\', '/') ?? '').name;
    const own = new Fields('A metric', field.form, [field.form], field.diagnostics);
    return { field, metric: readOptions({ name, kind: 'hook' }, own, setting) };
  });
  const taken = new Set(setting.scorers.map(({ name }) => name));
  return [...named, ...bare].map(({ field, metric }) => {
    const { name } = metric.described;
    if (!SCORER_NAME.test(name)) field.error(`A metric's name has letters and digits. ${FORMS}`);
    else if (taken.has(name)) field.error(`"${name}" names another metric or a scorer. Rename one.`);
    taken.add(name);
    return metric;
  });
}

function readMetric(field: Field, setting: Setting): DeclaredMetric {
  const [name, ...words] = field.values.flatMap(({ kind }, at) => (kind === 'list' ? [] : field.at(at)));
  const lists = field.values.filter(({ kind }) => kind === 'list');
  const options = new Fields('A metric', field.form, lists, field.diagnostics);
  const isHook = options.has('metric-file');
  if (isHook ? words.length > 1 : words.length !== 2) field.error(FORMS);
  const kind = isHook ? 'hook' : (words[0]?.choice(BUILT_IN) ?? 'brier');
  const names = listScoreNames(setting.scorers);
  const scorer = words[isHook ? 0 : 1]?.choice(names, true);
  const method = setting.scorers.find((each) => each.name === scorer)?.method;
  if (method && isPairwise(method) && !isHook)
    field.error(`${scorer} is a pairwise judge, whose scores say nothing of one output. Name another scorer.`);
  if (kind === 'macro-f1' && setting.goldColumns.length !== 1)
    field.error("macro-f1 takes each row's class from its gold. Give the dataset one gold column.");
  if (kind === 'macro-f1' && method && !method.readClass)
    field.error(`macro-f1 needs each answer's class, and ${scorer} reads none. Name a scorer like (match text).`);
  const metric = readOptions({ name: name?.word()?.text ?? '', kind, scorer }, options, setting);
  return kind === 'macro-f1' ? { ...metric, readClass: method?.readClass } : metric;
}

function readOptions(described: Metric, options: Fields, { scope, limits }: Setting): DeclaredMetric {
  const { name, kind } = described;
  const file = kind === 'hook' && options.get('metric-file');
  const source = kind === 'macro-f1' ? undefined : options.get('confidence')?.word()?.text;
  const confidence = ['likelihood', 'share'].find((word) => word === keyword(source ?? '')) ?? source;
  const bins = kind === 'hook' || kind === 'macro-f1' ? undefined : options.get('bins')?.integer(1, MAX_BINS);
  options.finish();
  const hook = file ? new Definition(name, options, limits, scope).hookAt(file, VALUES, false) : undefined;
  return { described: { ...described, bins }, confidence, hook };
}
