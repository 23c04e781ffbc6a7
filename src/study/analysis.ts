import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { isPairwise } from '../journal/trial-scores.js';
import { listScoreNames } from '../scoring/method.js';
import type { Scorers } from '../scoring/score-trial.js';
import type { VariantName } from '../scoring/variant-names.js';
import { findCounterpart, findVariants, parseVariantName } from '../scoring/variant-names.js';
import type { Field, Fields } from '../syntax/fields.js';
import { type CurveSetting, readCurves } from './curves.js';

/** What an experiment asks of its scores, as its first event records it. */
export type Analysis = Pick<SweepEvent, 'comparisons' | 'curves' | 'by' | 'cluster' | 'requirements' | 'race'>;

type Pair = [baseline: number, variant: number];
type Requirement = NonNullable<SweepEvent['requirements']>[number];

/** What the fields leave out is as in `inherited`, which a rescoring has from its sweep. */
export function readAnalysis(
  fields: Fields,
  variants: VariantName[],
  scorers: Scorers,
  setting: CurveSetting,
  inherited?: Analysis,
): Analysis {
  const names = listScoreNames(scorers.list);
  const by =
    fields
      .get('by')
      ?.words()
      .map(({ text }) => text) ?? inherited?.by;
  const cluster = fields.get('cluster')?.word()?.text ?? inherited?.cluster;
  const requirements = fields.each('require').flatMap((field) => readRequirement(field, variants, names));
  const required = requirements.flatMap(({ baseline, variant }): Pair[] =>
    baseline === undefined ? [] : [[baseline, variant]],
  );
  const raceField = fields.get('race');
  const race = inherited ? inherited.race : raceField && { scorer: raceField.choice(names, true) ?? '' };
  const compared = fields.each('compare').flatMap((field) => readComparison(field, variants));
  const curves = fields.has('curve') ? readCurves(fields, variants, setting) : inherited?.curves;
  if (race) {
    const refuse = (what: string): void =>
      void (raceField ?? fields).error(`A race cannot have ${what}. Remove one of the two.`);
    if (variants.length < 2) raceField?.error('A race needs at least two variants. Add another.');
    if (cluster !== undefined) refuse('(cluster …), since it takes each row as fresh evidence');
    if (curves) refuse('(curve …), since stopping early makes its comparisons invalid');
    if (required.length > 0) refuse('(no-worse-than …), since stopping early makes p values invalid');
    if (scorers.list.some(({ method }) => isPairwise(method))) refuse('a pairwise judge, whose rival it may drop');
    const agent = scorers.list.find(({ name }) => name === race.scorer)?.of?.text;
    if (agent !== undefined && variants.some((_, place) => setting.findPlan(place)?.agents.has(agent) === false))
      refuse(`a scorer of ${agent} unless every variant has that agent`);
  }
  for (const { labels } of scorers.list)
    if (labels?.column !== undefined && labels.variant === undefined && variants.length > 0)
      labels.field.error(
        `A label belongs to one variant's output, so say whose: (labels ${labels.column} (variant NAME)). For several, use a file, which "sim-agent label" writes: (labels "labels.csv").`,
      );
  const pairs = [...(fields.has('compare') ? compared : (inherited?.comparisons ?? againstTheFirst(variants)))];
  // One test serves both directions. A second would count against it in Holm's correction.
  for (const [baseline, variant] of required)
    if (!pairs.some(([left, right]) => left === variant && right === baseline)) pairs.push([baseline, variant]);
  return {
    comparisons: race ? [] : [...new Map(pairs.map((pair) => [String(pair), pair])).values()],
    curves,
    by,
    cluster,
    requirements: requirements.length > 0 ? requirements : undefined,
    race,
  };
}

function againstTheFirst(variants: VariantName[]): Pair[] {
  return pairsOf(variants[0]?.base ?? variants[0]?.name ?? '', undefined, variants);
}

function pairsOf(baseline: string, variant: string | undefined, variants: VariantName[]): Pair[] {
  const pairs = findVariants(variant, variants).map(
    (place): Pair => [findCounterpart(baseline, place, variants), place],
  );
  return pairs.filter(([left, right]) => left !== right);
}

function readComparison(field: Field, variants: VariantName[]): Pair[] {
  if (field.values.length !== 2) return field.error('Write a comparison as (compare BASELINE VARIANT).') ?? [];
  const [baseline, variant] = [0, 1].map((at) => parseVariantName(field.at(at), variants));
  if (baseline === undefined || variant === undefined) return [];
  const pairs = pairsOf(baseline, variant, variants);
  return pairs.length > 0 ? pairs : (field.error('This compares a variant with itself. Name two.') ?? []);
}

function readRequirement(field: Field, variants: VariantName[], scorers: string[]): Requirement[] {
  const scorer = field.at(0).choice(scorers, true) ?? '';
  const fields = field.fields('A requirement', 1);
  const [only, rival] = ['variant', 'no-worse-than']
    .map((name) => fields.get(name))
    .map((given) => given && parseVariantName(given, variants));
  const atLeast = fields.get('at-least')?.number();
  if (!fields.has('at-least') && !fields.has('no-worse-than'))
    field.error('A requirement needs (at-least X) or (no-worse-than VARIANT). Add one.');
  fields.finish();
  const pairs = rival === undefined ? [] : pairsOf(rival, only, variants);
  if (rival !== undefined && pairs.length === 0)
    field.error(`This holds ${rival} against itself alone. Add another variant, or name one.`);
  return [
    ...(atLeast === undefined ? [] : findVariants(only, variants).map((variant) => ({ scorer, variant, atLeast }))),
    ...pairs.map(([baseline, variant]) => ({ scorer, variant, baseline })),
  ];
}
