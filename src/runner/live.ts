import { messageOf, Stop } from '../base/errors.js';
import type { EffectEvent, OutcomeEvent } from '../journal/events.js';
import { isCall } from '../journal/format.js';
import { withoutKeys } from '../models/keys.js';
import type { Effect, Performed, Reuse } from './effect.js';
import type { Setup } from './setup.js';

type Obtained = Performed & { reused?: string };

/** Gets an outcome that the run's own journal lacks, and journals it before anything can act on it. */
export async function obtain(setup: Setup, key: string, requestHash: string, effect: Effect): Promise<OutcomeEvent> {
  const { journal, meter, relay, stores = [], trial } = setup;
  const { kind, label, request, reuse } = effect;
  if (journal) {
    for (const event of effect.attachments?.((id) => journal.holds(id)) ?? []) journal.append(event);
    if (effect.precious || journal.isWatched) journal.flush();
  }
  const time = Date.now();
  const nestedKeys = (): string[] | undefined => (effect.nested?.length ? [...effect.nested] : undefined);
  try {
    let obtained: Obtained;
    try {
      if (relay) await relay.before(kind);
      if (isCall(kind)) meter?.admit();
      const found = reuse && stores.length > 0 ? await find(setup, requestHash, reuse, true) : undefined;
      // Other runs may have reached the limit while the stores were asked.
      if (isCall(kind) && !found) meter?.admit();
      obtained = found ?? (await effect.perform());
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      error.message = withoutKeys(error.message, setup.plan.models);
      const { status, reason, message } = error;
      const durationMs = Math.max(0, Date.now() - time);
      write(setup, {
        type: 'failure',
        trial,
        key,
        kind,
        label,
        nested: nestedKeys(),
        request,
        requestHash,
        time,
        durationMs,
        status,
        reason,
        error: message,
      });
      throw error;
    }
    const { value, usage, taint, origin, reused, durationMs = Math.max(0, Date.now() - time) } = obtained;
    const nested = nestedKeys();
    const outcome: OutcomeEvent = {
      durationMs,
      key,
      kind,
      label,
      nested,
      origin,
      request,
      requestHash,
      reused,
      taint,
      time,
      trial,
      type: 'outcome',
      usage,
      value,
    };
    if (usage) meter?.count(usage.costUsd);
    write(setup, outcome);
    if (effect.precious && !reused) await journal?.sync();
    if (!reused && reuse) share(setup, outcome, reuse);
    if (relay) await relay.after(outcome);
    return outcome;
  } finally {
    if (reuse) for (const store of stores) store.release?.(requestHash, reuse);
  }
}

/** An outcome that another run has paid for. It counts at today's price, as if it were live. */
export async function find(
  { stores = [] }: Setup,
  requestHash: string,
  reuse: Reuse,
  claims = false,
): Promise<Obtained | undefined> {
  for (const store of stores) {
    const found = await store.find(requestHash, reuse, claims);
    if (!found) continue;
    const usage = found.usage && { ...found.usage, costUsd: reuse.model?.costOf(found.usage) ?? 0 };
    return {
      value: reuse.reread?.(found) ?? found.value,
      usage,
      origin: found.origin,
      reused: store.name,
      durationMs: found.durationMs,
    };
  }
  return undefined;
}

/** Tells other runs of a live outcome. It is safe in the journal by now, so a failure here is only a warning. */
function share({ ledger, stores = [], journal }: Setup, outcome: OutcomeEvent, reuse: Reuse): void {
  try {
    if (outcome.usage?.costUsd) ledger?.add(reuse.model?.name ?? '', outcome.usage.costUsd);
    for (const store of stores.toReversed()) store.keep?.(outcome, reuse);
  } catch (error) {
    journal?.append({ text: messageOf(error), type: 'warning' });
  }
}

function write({ journal }: Setup, event: EffectEvent): void {
  journal?.append(event);
  journal?.write();
}
