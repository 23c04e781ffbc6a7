import { isDeepStrictEqual } from 'node:util';
import type { Ancestor } from '../../journal/ancestors.js';
import { isReusable } from '../../journal/effect-kinds.js';
import type { Event, OutcomeEvent } from '../../journal/events.js';
import { findChange, parseOrigin } from '../../models/origin.js';
import type { Performed } from '../performed.js';
import { type Lookup, type Store, storeKey } from './store.js';

/** The outcomes of an earlier journal, such as a fork's parent. They match by request, whatever their key was. */
export class ParentStore implements Store {
  readonly name = 'parent';

  /** For each request, the latest outcome from each origin. */
  private readonly outcomes = new Map<string, OutcomeEvent[]>();
  /** Those of relatives, by `storeKey`. */
  private readonly related = new Map<string, OutcomeEvent>();

  constructor(readonly isLasting = true) {}

  readonly add = (event: Event): void => {
    if (event.type !== 'outcome' || !isReusable(event.kind)) return;
    const others = this.outcomes.get(event.requestHash)?.filter(({ origin }) => origin !== event.origin);
    this.outcomes.set(event.requestHash, [...(others ?? []), event]);
  };

  readonly addRelated = (event: Event): void => {
    if (event.type === 'outcome' && isReusable(event.kind))
      this.related.set(storeKey(event.requestHash, event.origin), event);
  };

  /** An ancestor's outcome comes first, so that a fork keeps what its parent had. */
  async get(lookup: Lookup): Promise<Performed | undefined> {
    return (await this.findInherited(lookup)) ?? this.findRelated(lookup);
  }

  /** A relative may have had any host or weights, so as for a cache, the origin must be the very same. */
  private async findRelated(lookup: Lookup): Promise<Performed | undefined> {
    if (this.related.size === 0) return undefined;
    const current = (await lookup.origin().catch(() => undefined)) ?? lookup.host();
    return this.related.get(storeKey(lookup.requestHash, current));
  }

  private async findInherited(lookup: Lookup): Promise<Performed | undefined> {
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

/** The same for the outcomes of relatives. A record's own replies and its ancestors' go before it. */
export function makeRelatedStores(events: Event[] = []): Store[] {
  const store = new ParentStore();
  for (const event of events) store.addRelated(event);
  return events.length > 0 ? [store] : [];
}

/** What a run and its ancestors paid for. */
export function makeAncestorStores(ancestors: Ancestor[], isContinued = false): Store[] {
  return [
    ...makeParentStores(isContinued ? ancestors.at(-1)?.events : [], true),
    ...makeParentStores(ancestors.flatMap(({ events }) => events)),
  ];
}
