// A run's digest from its events alone. A run counts its outcomes in declared order, and journals them as they come.

import { damageError } from '../../base/errors.js';
import { Digest } from '../../journal/digest.js';
import type { EffectEvent, OutcomeEvent, StepEvent } from '../../journal/events.js';
import { isStep } from '../../journal/hashing.js';
import { ASK, Key } from '../../journal/key.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';

type Entry = { event: EffectEvent; steps: string[] };

/** The digest that the events give. With an end, this throws unless it is the one that the end has. */
export function computeRunDigest(record: RunRecord): string {
  const { end } = record;
  const { value } = followDigest(record);
  if (!end || end.digest === value) return value;
  throw damageError(nameJournal(record), `its events give the digest ${value}, and its end says ${end.digest}`);
}

/** The events that a run's digest covers, and the digest that they give. */
export function followDigest(record: RunRecord): { covered: (StepEvent | OutcomeEvent)[]; value: string } {
  const { end } = record;
  const counted = listCounted(record);
  const lastStep = counted.findLastIndex(isStep);
  const digest = new Digest();
  const failure = end?.status === 'failed' ? (end.reason ?? '') : undefined;
  for (const [at, event] of counted.entries()) {
    // A run that stopped never came to count the replies that had run ahead.
    if (end && end.status !== 'completed' && at > lastStep && digest.value(failure) === end.digest)
      return { covered: counted.slice(0, at), value: end.digest };
    if (isStep(event)) digest.addStep(event);
    else digest.addOutcome(event);
  }
  return { covered: counted, value: digest.value(failure) };
}

/** The steps and the outcomes, in the order of a run that makes one call at a time. */
export function listCounted({ history, effects }: RunRecord): (StepEvent | OutcomeEvent)[] {
  const counted: (StepEvent | OutcomeEvent)[] = [];
  let entries: Entry[] = [];
  const takeEntries = (): void => {
    for (const { event } of sortSiblings(entries, 0)) {
      for (const each of [...(event.nested ?? []).map((key) => effects.get(key)), event])
        if (each?.type === 'outcome') counted.push(each);
    }
    entries = [];
  };
  for (const event of history) {
    if (isStep(event)) {
      takeEntries();
      counted.push(event);
    } else if (!Key.parse(event.key).isAsked) entries.push({ event, steps: event.key.split('/') });
  }
  takeEntries();
  return counted;
}

/** The outcomes in an order in which each follows all that it may depend on. A program's calls are counted by their keys, so here they go as they came. */
export function listOutcomes(record: RunRecord): OutcomeEvent[] {
  const outcomes = listCounted(record).filter((event) => event.type === 'outcome');
  const places = new Map(record.history.map((event, place) => [event, place]));
  return splitRuns(outcomes, ({ key }) => key.split(`/${ASK}.`)[0] as string).flatMap((together) =>
    together.sort((left, right) => (places.get(left) ?? 0) - (places.get(right) ?? 0)),
  );
}

/** Only branches of one purpose overlap, like `sample.0` and `sample.1`, so only those are sorted. */
function sortSiblings(entries: Entry[], depth: number): Entry[] {
  if (entries.length < 2 || entries.every(({ steps }) => steps.length <= depth)) return entries;
  const stepOf = ({ steps }: Entry): string => steps[depth] ?? '';
  const numberOf = (entry: Entry): number => Number(/\.(\d+)$/.exec(stepOf(entry))?.[1] ?? 1);
  return splitRuns(entries, (entry) => stepOf(entry).replace(/\.\d+$/, '')).flatMap((siblings) => {
    const sorted = siblings.toSorted((left, right) => numberOf(left) - numberOf(right));
    return splitRuns(sorted, stepOf).flatMap((branch) => sortSiblings(branch, depth + 1));
  });
}

/** Neighbours with the same name go together. */
function splitRuns<Item>(entries: Item[], nameOf: (entry: Item) => string): Item[][] {
  const runs: Item[][] = [];
  let last: string | undefined;
  for (const entry of entries) {
    const name = nameOf(entry);
    if (name === last) runs.at(-1)?.push(entry);
    else runs.push([entry]);
    last = name;
  }
  return runs;
}
