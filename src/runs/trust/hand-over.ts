// The one rule for going on from a record. What it carries is run, or sent a key, only on its user's word: a signature
// for the files and the settings of their own records, or else the plan and the settings handed over again.

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { cleanText, readText } from '../../base/files.js';
import { isPlainPath } from '../../base/folder.js';
import { printable } from '../../base/text.js';
import type { PlanText } from '../../compiler/compiled.js';
import type { StartEvent } from '../../journal/events.js';
import type { Policy } from '../../journal/format.js';
import { MAIN_COPY } from '../../journal/format.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { MAX_PLAN_MEGABYTES } from '../../syntax/parse.js';
import type { Sexpr } from '../../syntax/sexpr.js';
import { Sources } from '../../syntax/sources.js';
import { currentPlan, findPlanFolder, readPlan } from '../plan-text.js';
import type { Choice, Chosen } from './choices.js';
import { listChoices, makeChoice } from './choices.js';

type Place = { folder: string; start: StartEvent | SweepEvent };
type Handed = { plan?: string; source?: string | Sexpr };

/** What going on would do whatever the plan is, and the choice that allows it. */
export type Demand = { risk: string; choice: Choice };

interface HandOver {
  record: Place;
  isOwn: boolean;
  /** What would run. */
  text: PlanText;
  given: Handed & Chosen;
  /** The choices that would hold. */
  chosen: Chosen;
  /** The paths of the plans whose texts would come from the record. */
  carriedPlans?: string[];
  demands?: Demand[];
  /** One line for each thing that would be run or sent. */
  listRisks(): string[];
}

/** Under these, no tool runs that the user did not approve. */
const CAREFUL_POLICIES: (Policy | undefined)[] = ['ask', 'auto_reject'];

/** Refuses, unless all that matters is on the user's word. Gives whether what goes on may be signed as theirs. */
export function requireHandOver(handOver: HandOver): boolean {
  const { record, isOwn, carriedPlans = [], demands = [] } = handOver;
  const missing = listMissing(handOver);
  const risks = missing.length > 0 || carriedPlans.length > 0 ? handOver.listRisks() : [];
  if (risks.length === 0 && demands.length === 0) return isOwn || missing.length + carriedPlans.length === 0;

  const choices = [...(risks.length > 0 ? missing : []), ...demands.map(({ choice }) => choice)];
  const plans = risks.length > 0 ? carriedPlans : [];
  const why = isOwn
    ? `The plan of ${record.folder} was given as text, and a record's text is run only if you hand it over again.`
    : `${record.folder} was not made by you on this machine, or is from an earlier version, so what it asks for has to come from you.`;
  const options = [...new Set([...choices.map(({ option }) => option), ...(plans.length > 0 ? ['plans'] : [])])];
  const lines = [
    `${why} Nothing was run. It would use:`,
    ...[...risks, ...demands.map(({ risk }) => risk)].map((risk) => `  ${risk}`),
    'If you have read that and trust it:',
    ...plans.map(
      (path) =>
        `  save its plan ${path}, from ${join(record.folder, 'sources')}, as ${resolve(handOver.text.sources.folder, path)}`,
    ),
    ...(choices.length > 0 ? [`  add ${choices.map(({ flags }) => flags).join(' ')}`] : []),
    `In the library, give the option${options.length > 1 ? 's' : ''} ${options.join(', ')}. No reply in the record is paid for again.`,
  ];
  throw new SimAgentError(lines.map((line) => printable(line).replaceAll('\n', '\\n')).join('\n'));
}

/** The plan that the user names. A record's copy of a text stands for that text, whose paths start at the working folder. */
export function findHanded({ folder, start }: Place, { plan, source }: Handed): Handed | undefined {
  if (plan === undefined) return source === undefined ? undefined : { source };
  const isCopy = start.plan.file === null && resolve(plan) === resolve(folder, MAIN_COPY[start.type]);
  return isCopy && source === undefined ? { source: readText(plan, MAX_PLAN_MEGABYTES) } : { plan, source };
}

/** The user's own text goes on in the folder where it began, wherever they hand it over. */
export function readResumedPlan(record: Place, isOwn: boolean, given: Handed): PlanText {
  const handed = findHanded(record, given);
  if (!handed) return currentPlan(record);
  const text = readPlan(handed);
  const staysInPlace = isOwn && record.start.plan.file === null && handed.source !== undefined;
  return staysInPlace ? { ...text, sources: new Sources(findPlanFolder(record)) } : text;
}

/** For a limit on cost that stands above the plan's own. */
export function demandCap(capUsd: number, plansUsd: number, givenUsd: number | undefined): Demand[] {
  if (capUsd <= plansUsd || givenUsd !== undefined) return [];
  const risk = `a limit of $${capUsd} on its cost, where the plan has $${plansUsd}`;
  return makeChoice('limits', '--limit', `max_cost_usd=${capUsd}`).map((choice) => ({ risk, choice }));
}

/** A stranger's record names no folder to write to. */
export function chooseCache(
  { folder, start }: Place,
  isOwn: boolean,
  given: string | undefined,
): { cache?: string; warning?: string } {
  if (given !== undefined || !start.cache) return { cache: given };
  const cache = resolve(folder, start.cache);
  if (isOwn) return { cache };
  const words = makeChoice('cache', '--cache', cache).map(({ flags }) => flags);
  return { warning: `The record is not your own, so its cache is left alone. To use it, add ${words}.` };
}

function listMissing({ record, isOwn, text, given, chosen }: HandOver): Choice[] {
  const { start } = record;
  // The plan of `generate` is a text of ours.
  const isText = start.plan.file === null && !(start.type === 'start' && start.scenario?.driver === 'generate');
  const plan =
    given.plan === undefined && given.source === undefined && (isText || !isOwn) ? choosePlan(record, text) : [];
  if (isOwn) return plan;
  const names = listChoices(given).map(({ name }) => name);
  const policy = CAREFUL_POLICIES.includes(chosen.policy) ? undefined : chosen.policy;
  const choices = listChoices({ ...chosen, policy }, text.sources.folder);
  return [...plan, ...choices.filter(({ name }) => !names.includes(name))];
}

function choosePlan({ folder, start }: Place, { document }: PlanText): Choice[] {
  if (start.plan.file !== null) return makeChoice(start.type === 'sweep' ? 'file' : 'plan', '--plan', document.file);
  // The copy is named only if it is the text whose risks are shown.
  const copy = join(folder, MAIN_COPY[start.type]);
  const isSame =
    isPlainPath(folder, MAIN_COPY[start.type]) &&
    existsSync(copy) &&
    cleanText(readFileSync(copy, 'utf8')) === document.text;
  return makeChoice('source', '--plan', isSame ? copy : 'FILE');
}
