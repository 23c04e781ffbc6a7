import { asText, type Json } from '../base/json.js';
import { describeStep, diffLines } from '../effects/recorded/divergence.js';
import { openJournal } from '../journal/address.js';
import type { EffectEvent, StartEvent } from '../journal/events.js';
import { stepText } from '../journal/hashing.js';
import { Key } from '../journal/key.js';
import type { RunRecord } from '../journal/record.js';
import { Requests, replyText } from '../journal/views/requests.js';
import { readRecord } from '../records/runs/read-run.js';

/** The first thing that two runs did differently. */
interface Parting {
  agent: string;
  activation: number;
  what: string;
  /** Only if they part in an effect. */
  key?: string;
  diff: string;
}

export interface RunDiff {
  /** What was given to the runs differently. */
  changes: { what: string; diff: string }[];
  parting: Parting | null;
}

interface Side {
  record: RunRecord;
  requests: Requests;
  byActivation: Map<string, EffectEvent[]>;
}

export function diffRuns(first: string, second: string): RunDiff {
  const [left, right] = [read(first), read(second)];
  const [before, after] = [givenTo(left.record.start), givenTo(right.record.start)];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (what) => before.get(what) !== after.get(what),
  );
  const changes = changed.map((what) => ({ what, diff: diffLines(before.get(what) ?? '', after.get(what) ?? '') }));
  return { changes, parting: partingOf(left, right) };
}

function read(folder: string): Side {
  const requests = new Requests();
  const record = readRecord(openJournal(folder), (event) => requests.add(event));
  const byActivation = new Map<string, EffectEvent[]>();
  for (const effect of record.effects.values()) {
    const { agent, activation } = Key.parse(effect.key);
    const id = `${agent}/${activation}`;
    if (!byActivation.get(id)?.push(effect)) byActivation.set(id, [effect]);
  }
  return { record, requests, byActivation };
}

/** All that a run was given, as texts to compare. */
export function givenTo({
  plan,
  sources,
  input,
  seed,
  params,
  model,
  policy,
  branch,
}: StartEvent): Map<string, string> {
  const files = sources.map(({ path, text, hash }): [string, string] => [path, text ?? `SHA-256 ${hash}`]);
  const values = Object.entries({ input, seed, params, model, policy, changes: branch?.changes ?? [] }).map(
    ([name, value]): [string, string] => [name, lined(value)],
  );
  return new Map([['plan', plan.text], ...files, ...values]);
}

function partingOf(left: Side, right: Side): Parting | null {
  for (let at = 0; ; at++) {
    const [one, other] = [left.record.steps[at], right.record.steps[at]];
    const step = one ?? other;
    if (!step) return null;
    const { agent, activation } = step;
    if (!one || !other || stepText(one) !== stepText(other)) {
      const [before, after] = [one, other].map((each) => (each ? describeStep(each) : 'the run has ended\n'));
      return { agent, activation, what: 'what happens next', diff: diffLines(before ?? '', after ?? '') };
    }
    if (step.type !== 'activation' && step.type !== 'percept') continue;
    // Effects are matched by key, since their order in a journal depends on which reply came first.
    for (const { key } of [left, right].flatMap(
      ({ byActivation }) => byActivation.get(`${agent}/${activation}`) ?? [],
    )) {
      for (const [part, describe] of [
        ['request', requestText],
        ['outcome', outcomeText],
      ] as const) {
        const [before, after] = [describe(left, key), describe(right, key)];
        if (before !== after)
          return { agent, activation, what: `the ${part} of ${key}`, key, diff: diffLines(before, after) };
      }
    }
  }
}

function requestText({ record, requests }: Side, key: string): string {
  const effect = record.effects.get(key);
  // A hook's request is a hash, which would say no more than the changes do.
  return effect?.kind === 'hook' ? '' : effect ? requests.describe(effect.request) : '';
}

function outcomeText({ record }: Side, key: string): string {
  const effect = record.effects.get(key);
  if (effect?.type !== 'outcome') return effect?.error ?? 'none';
  return lined(effect.kind === 'model' ? replyText(effect.value) : effect.value);
}

function lined(value: Json): string {
  return typeof value === 'string' ? asText(value) : JSON.stringify(value, null, 1);
}
