import { messageOf } from '../base/errors.js';
import { redact } from '../base/secrets/redaction.js';
import type { Stop } from '../base/stop.js';
import type { Event, OutcomeEvent, UnusedEvent } from '../journal/events.js';
import type { Key } from '../journal/key.js';
import type { Spending } from '../journal/spending.js';
import { redactApiKeys } from '../models/hosts/keys.js';
import type { Model } from '../models/model.js';
import { modelString } from '../models/model.js';
import type { Effect } from './effect.js';
import type { Performed, Spent } from './performed.js';
import type { RunServices } from './services.js';
import type { RunSettings } from './settings.js';
import type { Stores } from './stores/stores.js';

/** An effect on its way through the gateway. */
export interface KeyedEffect {
  key: Key;
  requestHash: string;
  effect: Effect;
}

/** Journals what came of an effect, before anything can act on it. Fields stand in sorted order, as they are hashed. */
export class Recorder {
  constructor(
    private readonly settings: RunSettings,
    private readonly services: RunServices,
    private readonly stores: Stores,
    private readonly spending: Spending,
  ) {}

  /** Journals the request, so that a slow call can be seen while it is under way. */
  begin({ effect }: KeyedEffect): void {
    const { journal } = this.settings;
    if (!journal) return;
    for (const bytes of effect.listContents?.() ?? []) journal.keepFile(bytes);
    for (const event of effect.attachments?.((id) => journal.holds(id)) ?? []) journal.append(event);
    if (effect.fsync || journal.isWatched) journal.flush();
  }

  async outcome({ key, requestHash, effect }: KeyedEffect, performed: Performed, time: number): Promise<OutcomeEvent> {
    const { journal, trial } = this.settings;
    const { budget, sweep } = this.services;
    const { usage, taint, origin, adapted, reused, durationMs = msSince(time) } = performed;
    // Every outcome enters the run here, so nothing hashes, stores or acts on a secret.
    const [value, raw, answeredBy] = [redact(performed.value), redact(performed.raw), redact(performed.answeredBy)];
    const { kind, label, request } = effect;
    const nested = nestedKeys(effect);
    const outcome: OutcomeEvent = {
      adapted,
      answeredBy,
      durationMs,
      key: key.text,
      kind,
      label,
      nested,
      origin,
      raw,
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
    const paid = reused ? undefined : usage;
    if (paid) budget?.count(paid.costUsd);
    this.spending.addEvent(outcome);
    journal?.append(outcome);
    journal?.write();
    if (!reused && (effect.fsync || performed.fsync)) await journal?.sync();
    if (!reused) this.share(effect, outcome);
    if (sweep?.relay) await sweep.relay.after(paid);
    return outcome;
  }

  /** A try that was paid for, and gave no reply. */
  async unusedTry(model: Model, { text: key }: Key, usage: Spent): Promise<void> {
    const { journal, trial } = this.settings;
    const { budget, ledger, sweep } = this.services;
    const event: UnusedEvent = { key, trial, type: 'unused', usage };
    this.spending.addEvent(event);
    journal?.append(event);
    journal?.write();
    budget?.count(usage.costUsd + (usage.marginUsd ?? 0));
    if (usage.costUsd !== 0) ledger?.add(modelString(model), usage.costUsd);
    await journal?.sync();
    await sweep?.relay?.after(usage);
  }

  /** A call waits before it tries again. */
  wait({ text: key }: Key, error: string, delayMs: number, hasFailed = false): void {
    const { trial } = this.settings;
    const event: Event = {
      delayMs,
      error,
      failed: hasFailed || undefined,
      key,
      time: Date.now(),
      trial,
      type: 'retry',
    };
    this.spending.addEvent(event);
    this.settings.journal?.append(event);
    this.settings.journal?.flush();
  }

  failure({ key, requestHash, effect }: KeyedEffect, stop: Stop, time: number): void {
    const { journal, trial, models } = this.settings;
    stop.message = redactApiKeys(stop.message, models);
    const { status, reason, message: error } = stop;
    const { kind, label, request } = effect;
    const nested = nestedKeys(effect);
    journal?.append({
      durationMs: msSince(time),
      error,
      key: key.text,
      kind,
      label,
      nested,
      reason,
      request,
      requestHash,
      status,
      time,
      trial,
      type: 'failure',
    });
    journal?.write();
  }

  /** Tells other runs of a live outcome. It is safe in the journal by now, so a failure here is only a warning. */
  private share(effect: Effect, outcome: OutcomeEvent): void {
    try {
      if (effect.model && outcome.usage?.costUsd)
        this.services.ledger?.add(modelString(effect.model), outcome.usage.costUsd);
      this.stores.put(effect, outcome);
    } catch (error) {
      this.settings.journal?.append({ text: messageOf(error), type: 'warning' });
      this.services.observers?.onWarning?.(messageOf(error));
    }
  }
}

function nestedKeys({ nested }: Effect): string[] | undefined {
  return nested?.length ? [...nested] : undefined;
}

/** The clock may have been put back meanwhile. */
function msSince(time: number): number {
  return Math.max(0, Date.now() - time);
}
