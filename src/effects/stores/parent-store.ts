import { isDeepStrictEqual } from 'node:util';
import { loadAncestry, type OnDamage } from '../../journal/ancestors.js';
import { isReusable } from '../../journal/effect-kinds.js';
import type { Event, OutcomeEvent } from '../../journal/events.js';
import { findChange, parseOrigin } from '../../models/origin.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';

/** The outcomes of an earlier journal, such as a fork's parent. They match by request, whatever their key was. */
export class ParentStore implements Store {
  readonly name = 'parent';

  /** For each request, the latest outcome from each origin. */
  private readonly outcomes = new Map<string, OutcomeEvent[]>();

  constructor(readonly isLasting = true) {}

  readonly add = (event: Event): void => {
    if (event.type !== 'outcome' || !isReusable(event.kind)) return;
    const others = this.outcomes.get(event.requestHash)?.filter(({ origin }) => origin !== event.origin);
    this.outcomes.set(event.requestHash, [...(others ?? []), event]);
  };

  async get(lookup: Lookup): Promise<Performed | undefined> {
    const outcomes = this.outcomes.get(lookup.requestHash) ?? [];
    const [first] = outcomes;
    if (!first?.origin) return outcomes.at(-1);
    // If the server is down, its digest is not to be had.
    const current = (await lookup.origin().catch(() => undefined)) ?? lookup.host();
    const exact = outcomes.find(({ origin }) => origin === current);
    if (exact) return exact;

    const findChangeOf = ({ origin }: OutcomeEvent): string | undefined => current && findChange(origin ?? '', current);
    const unchanged = outcomes.filter((outcome) => !findChangeOf(outcome));
    const candidates = unchanged.length > 0 ? unchanged : outcomes.filter((each) => findChangeOf(each) === 'moved');
    const latest = candidates.at(-1);
    // Replies that differ are from different models, and nothing says which of them is meant.
    if (!latest || candidates.some(({ value }) => !isDeepStrictEqual(value, latest.value))) return undefined;
    const { host } = parseOrigin(latest.origin ?? '');
    if (host !== undefined && unchanged.length > 0) return latest;
    // Where one name has several hosts, they may serve different models.
    if (!lookup.hasOneHost()) return undefined;
    if (host === undefined || lookup.serverMoved) return latest;
    lookup.onOtherHost(host);
    return undefined;
  }
}

/**
 * A store of these events, if there are any. A fork that resumes its parent is handed the same function as its model,
 * so for it the parent counts as this very process.
 */
export function makeParentStores(events: Event[] = [], isContinued = false): Store[] {
  const store = new ParentStore(!isContinued);
  for (const event of events) store.add(event);
  return events.length > 0 ? [store] : [];
}

/** What a run and its ancestors paid for. */
export function loadAncestorStores(folder: string, isContinued = false, onDamage?: OnDamage): Store[] {
  const ancestors = loadAncestry(folder, onDamage);
  return [
    ...makeParentStores(isContinued ? ancestors.at(-1)?.events : [], true),
    ...makeParentStores(ancestors.flatMap(({ events }) => events)),
  ];
}
