// What `fork --at` changes of a run, and what a fork inherits of its parent's changes.

import { SimAgentError } from '../base/errors.js';
import { clip } from '../base/text.js';
import type { PlanText } from '../compiler/compiled.js';
import { listChangedModels } from '../effects/branching.js';
import { checkServers } from '../effects/calls/check-servers.js';
import type { RunRecord } from '../journal/record.js';
import type { Branch, CallChange } from '../journal/schemas/branch.js';
import type { Model } from '../models/model.js';
import { listOutcomes } from '../records/runs/run-digest.js';
import type { Source } from '../syntax/sources.js';
import type { ForkOptions } from './options.js';
import { findPlanFolder, modelFor, type RecordedFiles } from './plan-text.js';

const LISTED_CHARACTERS = 400;

/** The fork's branch, the key of the call that it changes, and the options that are left for the whole run. */
type PlannedBranch = { branch?: Branch; key?: string; options: ForkOptions };

/** `taken` are the changes of the record's relatives. */
export function planBranch(
  record: RunRecord,
  text: PlanText,
  options: ForkOptions,
  taken: CallChange[],
): PlannedBranch {
  const { at, reply, model, seed } = options;
  const inherited = inheritBranch(record, text);
  if (at === undefined) {
    if (reply !== undefined) throw new SimAgentError('A reply is for one call. Name it with --at, like --at Critic/1.');
    return { branch: inherited, options };
  }
  // A function is handed over again for the whole run, since no journal can hold it.
  const isHandedAgain = model !== undefined && typeof model !== 'string';
  if (isHandedAgain && (record.start.model === null || typeof record.start.model === 'string'))
    throw new SimAgentError(
      'With at, the option model has to be a string. Put a function in a file, and give "function:PATH".',
    );
  if (reply !== undefined && (typeof model === 'string' || seed !== undefined))
    throw new SimAgentError('A reply that you write goes to no model. Leave out --model and --seed.');
  const key = findCallKey(record, at);
  const { changes = [], rerun } = inherited ?? {};
  const earlier = changes.find((change) => change.at === key);
  let change: CallChange = {
    at: key,
    model: earlier?.model,
    draw: seed ?? findNewDraw(key, earlier?.draw ?? 0, taken),
  };
  if (reply !== undefined) change = { at: key, reply };
  else if (typeof model === 'string') change = { at: key, model: modelFor(model, text) as string, draw: seed };
  return {
    branch: {
      changes: [...changes.filter((other) => other !== earlier), change],
      rerun: rerun && { ...rerun, kept: [...new Set([...rerun.kept, key])] },
    },
    key,
    options: { ...options, model: isHandedAgain ? model : undefined, seed: undefined },
  };
}

/** A draw that a relative has made would be reused, and so be no new one. */
function findNewDraw(key: string, after: number, taken: CallChange[]): number {
  const draws = new Set(taken.filter(({ at }) => at === key).map(({ draw }) => draw));
  let draw = after + 1;
  while (draws.has(draw)) draw += 1;
  return draw;
}

/** A run's changes as a fork of it has them, each held to the prompt that it was made for. `text` is the fork's plan, if that may lie elsewhere. */
export function inheritBranch(record: RunRecord, text?: PlanText): Branch | undefined {
  const { branch } = record.start;
  const inherit = (change: CallChange): CallChange => ({
    ...change,
    message: change.message ?? (record.effects.get(change.at)?.request.message as string | undefined),
    model: text ? (modelFor(change.model, text, findPlanFolder(record)) as string | undefined) : change.model,
  });
  return branch && { ...branch, changes: branch.changes.map(inherit) };
}

/** No flag can confirm such a model, and it may be code or a host. */
export function refuseStrangersModels(folder: string, changes: CallChange[] | undefined, isOwn: boolean): void {
  if (!isOwn && listChangedModels(changes).length > 0)
    throw new SimAgentError(
      `${folder} was not made by you on this machine, and sends some calls to a model that its plan does not name. Nothing was run. Start from the record that it was forked from.`,
    );
}

/** The replies that a branch keeps, and those that it draws, have to be from the same weights. */
export function requireSameModels(models: Model[], record: RunRecord, serverMoved?: boolean): Promise<void> {
  const { folder, digests, effects } = record;
  return checkServers(models, { folder, digests, events: effects.values(), what: 'branched' }, serverMoved);
}

/** Whether a plan and its files are still those that a run had. */
export function hasSameFiles({ plan, sources }: RecordedFiles, now: PlanText): boolean {
  return now.document.text === plan.text && hasSameHashes(sources, now);
}

/** Only the files that have been read now are compared. */
export function hasSameHashes(sources: Pick<Source, 'path' | 'hash'>[], now: PlanText): boolean {
  const hashes = new Map(now.sources.list().map(({ path, hash }) => [path, hash]));
  return sources.every(({ path, hash }) => (hashes.get(path) ?? hash) === hash);
}

/** The keys of a run's model calls, each after those that it may depend on. */
export function listCallKeys(record: RunRecord): string[] {
  return listOutcomes(record).flatMap(({ kind, key }) => (kind === 'model' ? key : []));
}

function findCallKey(record: RunRecord, at: string): string {
  const failed = [...record.effects.values()].filter(({ type, kind }) => type === 'failure' && kind === 'model');
  const keys = [...listCallKeys(record), ...failed.map(({ key }) => key)];
  const start = at.trim().replace(/\/$/, '').toLowerCase();
  const whole = keys.filter((key) => key.toLowerCase() === start);
  const meant =
    whole.length > 0
      ? whole
      : keys.filter((key) => ['/', '.'].some((mark) => key.toLowerCase().startsWith(start + mark)));
  if (meant.length === 1) return meant[0] as string;
  if (keys.length === 0) throw new SimAgentError(`${record.folder} made no model call, so --at has none to change.`);
  const choices = clip((meant.length > 0 ? meant : keys).join(', '), LISTED_CHARACTERS);
  throw new SimAgentError(
    meant.length > 0
      ? `"${at}" could be any of ${choices}. Give more of the key.`
      : `${record.folder} has no model call at "${at}". Choose from: ${choices}.`,
  );
}
