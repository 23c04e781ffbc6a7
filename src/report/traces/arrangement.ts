import { asText, type Json } from '../../base/json.js';
import type { EffectEvent, JournalEvent } from '../../journal/events.js';
import { Key } from '../../journal/key.js';
import { pickMessage } from '../../journal/message.js';
import type { Action, Percept } from '../../journal/percept.js';
import { isWritten } from '../../journal/views/requests.js';
import { taintsOf } from '../../plan/packet.js';
import type { CallSettings, RunTrace, TraceEffect, TraceStep } from './trace.js';

/** Arranges a journal's events by step. */
export class Arrangement {
  readonly steps: TraceStep[] = [];
  readonly activations = new Map<string, TraceStep>();
  readonly messages: RunTrace['messages'] = [];
  readonly settings: CallSettings[] = [];
  private readonly places = new Map<Json | undefined, number>();

  /** By the key of the call. A retry that has none belongs to the next call that ends. */
  private readonly retries = new Map<string | undefined, NonNullable<TraceEffect['retries']>>();

  add(event: JournalEvent): void {
    if (event.type === 'message') {
      // A provider's signatures say nothing to a reader.
      const { providerData: _, ...message } = pickMessage(event);
      const previous = this.places.get(event.previous) ?? null;
      this.places.set(event.id, this.messages.push({ ...message, previous }) - 1);
    } else if (event.type === 'settings') {
      const { model, options, schema, tools } = event.settings as CallSettings;
      this.places.set(event.id, this.settings.push({ model, options, schema, tools }) - 1);
    } else if (event.type === 'activation') {
      const step = Object.assign(this.stepOf(event), { from: event.from, rejected: event.rejected });
      this.activations.set(`${event.agent}/${event.activation}`, step);
    } else if (event.type === 'route') {
      const { verdict, route, to, critique, packets } = event;
      this.stepOf(event).ending = { verdict, route, to, critique, taints: taintsOf(packets) };
    } else if (event.type === 'percept') this.stepOf(event).percept = event.data as Percept;
    else if (event.type === 'action') this.stepOf(event).actions.push(event.data as Action);
    else if (event.type === 'retry')
      this.retries.set(event.key, [
        ...(this.retries.get(event.key) ?? []),
        { error: event.error, delayMs: event.delayMs },
      ]);
    else if (event.type === 'resume' && event.startsOver) {
      this.steps.length = 0;
      this.activations.clear();
    } else if (event.type === 'outcome' || event.type === 'failure') this.addEffect(event);
  }

  private addEffect(event: EffectEvent): void {
    const { key, kind, label, time, durationMs, request } = event;
    // A driver looks for typed lines before each of its calls.
    if (event.type === 'outcome' && kind === 'typed' && asText(event.value) === '[]') return;
    const [message, settings] = [this.places.get(request.message), this.places.get(request.settings)];
    const retries = this.retries.get(key) ?? this.retries.get(undefined);
    this.retries.delete(undefined);
    this.stepOf(Key.parse(key)).effects.push({
      key,
      kind,
      label,
      time,
      durationMs,
      ...(retries && { retries }),
      ...(isWritten(event) && { written: true }),
      ...((kind === 'program' || kind === 'mcp') && { request: request.input ?? request.arguments }),
      ...(Array.isArray(request.argv) && kind !== 'program' && { command: request.argv.map(asText) }),
      ...(message !== undefined &&
        settings !== undefined && { call: { message, settings, seed: Number(request.seed) } }),
      ...(event.type === 'outcome'
        ? { value: event.value, usage: event.usage, reused: event.reused, answeredBy: event.answeredBy }
        : { failure: { reason: event.reason, error: event.error } }),
    });
  }

  /** A driver's work goes on between its subject's turns, and gets a new step each time. */
  private stepOf({ agent, activation }: { agent: string; activation: number }): TraceStep {
    const last = this.steps.at(-1);
    const known =
      last?.agent === agent && last.activation === activation ? last : this.activations.get(`${agent}/${activation}`);
    if (known) return known;
    const step = { agent, activation, from: null, rejected: false, effects: [], actions: [] };
    this.steps.push(step);
    return step;
  }
}
