// Each design as a plan, which is its pool's own plan with a few fields changed.

import { posix } from 'node:path';
import { damageError } from '../base/errors.js';
import { cleanText } from '../base/files.js';
import { roundFloatNoise } from '../base/json.js';
import type { Compiled } from '../compiler/compiled.js';
import type { Sampling } from '../journal/schemas/sweep-events.js';
import { DEFAULT_LIMITS, RUN_LIMITS } from '../plan/limits.js';
import { readRecordFile } from '../records/record-files.js';
import { findCurve } from '../records/scores/pools.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { ModelNames } from '../report/model-names.js';
import { writeParamsIn } from '../study/plan-edits.js';
import { standalone } from '../study/standalone.js';
import { WrittenPlan } from '../study/written-plan.js';
import { childOf, findField, withField, withFieldAdded, withoutField, withParams } from '../syntax/edit.js';
import { printForm, quoted } from '../syntax/print.js';
import type { Design } from './designs.js';

/** A variant's plan, ready to be written elsewhere. */
export interface BasePlan {
  compiled: Compiled;
  written: WrittenPlan;
  /** A name for its designs to start with. */
  stem: string;
  sampling: Sampling | undefined;
  text: string;
  /** The files that it names. */
  files: [path: string, text: string][];
  /** Whether its text has the model that it ran on. Otherwise the study has to give it that, and no cascade can. */
  hasModel: boolean;
}

/** `home` is the sweep whose trials they are, and `plans` has each variant's as it was recorded. */
export function prepareBases(record: SweepRecord, home: SweepRecord, plans: Compiled[]): BasePlan[] {
  const { variants } = record.start;
  const names = new ModelNames(variants);
  const stems = variants.map(({ name }) =>
    names
      .shortenWithin(name)
      .replace(/(?<=[[,])model=/g, '')
      .replace(/[^\p{L}\p{N}.]+/gu, '-')
      .slice(0, 40)
      .replace(/^[-.]+|[-.]+$/g, ''),
  );
  // Some file systems take no heed of letter case.
  const isShared = (stem: string): boolean =>
    stems.filter((other) => other.toLowerCase() === stem.toLowerCase()).length > 1;
  return plans.map((compiled, place) => {
    const own = stems[place] ?? '';
    const stem = own === '' || isShared(own) ? `${place + 1}.${own}` : own;
    const { text, files, hasModel } = standalone(compiled, writeParamsIn(compiled));
    const copies = compiled.sources.list().map(({ path, hash }) => [path, readCopy(home, path, hash)]);
    const written = new WrittenPlan(compiled, `plans/${stem}`);
    const sampling = findCurve(record.start, place)?.sampling;
    return {
      compiled,
      written,
      stem,
      sampling,
      text,
      hasModel,
      files: written.listFiles({ ...Object.fromEntries(copies), ...files }),
    };
  });
}

/** A journal has the text of templates alone. The code is among the sweep's copies. */
function readCopy({ folder, start }: SweepRecord, path: string, hash: string): string {
  const { copy = path, text } = start.sources.find((source) => source.hash === hash) ?? {};
  const found = text ?? readRecordFile(folder, copy);
  if (found === undefined) throw damageError(posix.join(folder, copy), 'this file is missing');
  return cleanText(found);
}

export function nameDesign(design: Design, bases: BasePlan[]): string {
  const { stem } = bases[design.variant] as BasePlan;
  if (design.kind === 'own') return stem;
  if (design.kind === 'adaptive') return `${stem}:agreed-${design.confidence}-of-${design.size}`;
  const vote = `${stem}:${design.size}`;
  return design.kind === 'vote' ? vote : `${vote}:below-${design.below}:${nameDesign(design.expert, bases)}`;
}

export function locateDesign(design: Design, bases: BasePlan[]): string {
  const file = `${nameDesign(design, bases).replaceAll(':', '_')}.sexpr`;
  return (bases[design.variant] as BasePlan).written.locate(file);
}

export function writeDesign(design: Design, bases: BasePlan[]): string {
  const base = bases[design.variant] as BasePlan;
  if (design.kind === 'own') return base.text;
  const { agent, vote } = base.sampling as Sampling;
  // The samples are alike, so a tie may as well go to the first, which can be foretold.
  const sized = withoutField(withSamples(base, agent, design.size), 'tie', vote);
  const plain = `; Made by sim-agent frontier, as ${nameDesign(design, bases)}.\n${sized.replace(/^(;.*\n)+/, '')}`;
  if (design.kind === 'vote') return plain;
  if (design.kind === 'adaptive') {
    const kind = findField(plain, 'answer', vote)?.items[1];
    const options = ['strict', 'extract', 'extract-file']
      .flatMap((name) => findField(plain, name, vote) ?? [])
      .map(printForm);
    const parts = [kind ? printForm(kind) : 'exact', design.confidence, ...options];
    return withField(plain, `(stop-when-agreed ${parts.join(' ')})`, agent);
  }
  const taken = [agent, vote].map((name) => name.toLowerCase());
  const expert = ['Expert', 'Expert2', 'Expert3'].find((name) => !taken.includes(name.toLowerCase()));
  const path = posix.relative(posix.dirname(base.written.path), locateDesign(design.expert, bases));
  const split = withField(plain, `(on-split ${expert} (below ${design.below}))`, vote);
  const joined = withFieldAdded(split, `(agent ${expert} (role plan) (plan ${quoted(path)}) (same-seeds true))`);
  return withLimitsOfBoth(withoutField(joined, 'result'), base, bases[design.expert.variant] as BasePlan);
}

/** A parameter that only counts the samples stays one. Any other keeps its value, or the requests would change. */
function withSamples({ text, compiled }: BasePlan, agent: string, size: number): string {
  const param = findField(text, 'samples', agent)?.items[1]?.text ?? '';
  const templates = [...compiled.declared.values()].flatMap(({ definition }) => definition.templates);
  const isShown = templates.some(({ uses }) => uses.some(({ name }) => name === 'params'));
  const isFree =
    param.startsWith('$') && text.split(param).length === 2 && !isShown && compiled.plan.needs.hooks.length === 0;
  return isFree ? withParams(text, { [param.slice(1)]: size }) : withField(text, `(samples ${size})`, agent);
}

/** The limits that were set for the first stage alone would cut the second short. */
function withLimitsOfBoth(text: string, ...stages: BasePlan[]): string {
  const caps = stages.map(({ compiled }) => compiled.plan.limits.max_cost_usd);
  const isDeclared = caps.some((cap) => cap !== DEFAULT_LIMITS.max_cost_usd);
  const own = findField(text, 'limits');
  const dropped = [...RUN_LIMITS, 'max_agents'].map((name) => childOf(own, name));
  const kept = (own?.items.slice(1) ?? []).filter((form) => !dropped.includes(form)).map(printForm);
  if (isDeclared) kept.push(`(max_cost_usd ${roundFloatNoise(caps.reduce((sum, cap) => sum + cap))})`);
  return kept.length > 0 ? withField(text, `(limits ${kept.join(' ')})`) : withoutField(text, 'limits');
}
