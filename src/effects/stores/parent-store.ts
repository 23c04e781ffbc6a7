import { loadAncestry } from '../../journal/ancestors.js';
import { isReusable } from '../../journal/effect-kinds.js';
import type { Event, OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';
import { isHost } from './store.js';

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

  async get({ requestHash, origin, host, hasOneHost }: Lookup): Promise<Performed | undefined> {
    const outcomes = this.outcomes.get(requestHash) ?? [];
    const [first, other] = outcomes;
    if (!first?.origin) return outcomes.at(-1);
    const isByHost = outcomes.every((outcome) => isHost(outcome.origin));
    // If the server is down, its digest is not to be had.
    const current = isByHost ? host() : await origin().catch(() => undefined);
    const same = outcomes.find((outcome) => outcome.origin === current);
    if (same || (!isByHost && current !== undefined)) return same;
    // A host may have moved. But where one name has several hosts, they may serve different models.
    return !other && hasOneHost() ? first : undefined;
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
export function loadAncestorStores(folder: string, isContinued = false): Store[] {
  const ancestors = loadAncestry(folder);
  return [
    ...makeParentStores(isContinued ? ancestors.at(-1)?.events : [], true),
    ...makeParentStores(ancestors.flatMap(({ events }) => events)),
  ];
}
