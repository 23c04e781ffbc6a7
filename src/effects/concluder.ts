import { isObject, type Json, type JsonObject } from '../base/json.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Key } from '../journal/key.js';
import type { Conclusion, InnerEvent, Stored } from '../journal/schemas/conclusions.js';
import { findText } from '../journal/views/requests.js';
import type { JournalWriter } from '../journal/writer.js';
import type { RecordedEffects } from './effect.js';

/** The longest part of an invalid reply that is journalled again. */
const EXAMPLE_CHARACTERS = 200;

/** Journals what a run concludes. A text that some outcome has already is named by that outcome's key. */
export class Concluder {
  /** The keys of the outcomes since the last activation ended, by their text. */
  private readonly keys = new Map<string, string>();
  /** The same for the replies that have log-probabilities, by the very list of those. */
  private readonly keysByLogprobs = new Map<Json | undefined, string>();
  private drafts: Json[] = [];
  private view: Json | undefined;

  constructor(
    private readonly journal: JournalWriter | undefined,
    private readonly recorded: RecordedEffects | undefined,
  ) {}

  add(conclusion: Conclusion): void {
    if (!this.recorded?.holdsConclusion?.(conclusion)) this.journal?.append(conclusion);
  }

  /** A verdict is written at once, since the search may be killed in the next node. */
  noteNode(key: Key, id: number, stage: string, fields: JsonObject): void {
    const { agent, activation } = key;
    this.add({ activation, agent, fields, id, stage, type: 'node', within: key.listInner().at(-1) });
    if (stage !== 'added') this.journal?.write();
  }

  noteOutcome(outcome: OutcomeEvent): void {
    const text = findText(outcome);
    if (text !== undefined && !this.keys.has(text)) this.keys.set(text, outcome.key);
    if (outcome.kind === 'model' && isObject(outcome.value) && outcome.value.logprobs)
      this.keysByLogprobs.set(outcome.value.logprobs, outcome.key);
  }

  noteDraft(draft: Json): void {
    this.drafts.push(draft);
  }

  noteView(view: Json): void {
    this.view = view;
  }

  noteInvalidReply(number: number, text: string): void {
    this.add({ example: text.slice(0, EXAMPLE_CHARACTERS), number, type: 'invalid' });
  }

  endActivation(
    { agent, activation }: Key,
    { output, source, details }: Partial<Record<'output' | 'source' | 'details', Json>>,
  ): void {
    const { drafts, view } = this;
    const isUsual = output === undefined ? drafts.length === 0 : drafts.length === 1 && drafts[0] === output;
    if (output !== undefined || details !== undefined || view !== undefined || !isUsual) {
      this.add({
        activation,
        agent,
        details,
        drafts: isUsual ? undefined : this.storeDrafts(),
        output: output === undefined ? undefined : this.store(output),
        source: this.storeSource(source ?? null),
        type: 'output',
        view,
      });
    }
    [this.drafts, this.view] = [[], undefined];
    this.keys.clear();
    this.keysByLogprobs.clear();
  }

  /** Inner plans never overlap, so a view that waits is this activation's. */
  endInnerActivation(step: Omit<InnerEvent, 'output' | 'view' | 'type'>, output: Json | undefined): void {
    this.add({
      ...step,
      output: output === undefined ? undefined : this.store(output),
      type: 'inner',
      view: this.view,
    });
    this.view = undefined;
  }

  /** Those of the activation under way. */
  storeDrafts(): Stored[] {
    return this.drafts.map((draft) => this.store(draft));
  }

  /** Only for a reply with log-probabilities. Of any other, the output says enough. */
  private storeSource(source: Json): Stored | undefined {
    const key = isObject(source) ? this.keysByLogprobs.get(source.logprobs) : undefined;
    if (key !== undefined) return { key };
    const list = Array.isArray(source) ? source.map((item) => this.storeSource(item)) : [];
    return list.some(Boolean) ? { list: list.map((item) => item ?? { value: null }) } : undefined;
  }

  private store(value: Json): Stored {
    const key = typeof value === 'string' ? this.keys.get(value) : undefined;
    if (key !== undefined) return { key };
    const list = Array.isArray(value) ? value.map((item) => this.store(item)) : [];
    return list.every((item) => 'value' in item) ? { value } : { list };
  }
}
