import { hashJson } from '../base/hash.js';
import { asText, type Json, type JsonObject } from '../base/json.js';
import { Stop } from '../base/stop.js';
import { clip } from '../base/text.js';
import type { Effects } from '../effects/effects.js';
import { callEmbedder } from '../effects/kinds/embedding.js';
import { performLocal } from '../effects/local-effect.js';
import type { SubjectParts } from '../effects/subject-parts.js';
import type { Scenario } from '../journal/events.js';
import { isPain, type Percept } from '../journal/percept.js';
import { JsonCall, type JsonReply } from '../kit/json/json-call.js';
import { withPrompt } from '../kit/prompt.js';
import { Texts } from '../kit/texts.js';
import type { Model } from '../models/model.js';
import type { JsonWanted } from '../replies/json-wanted.js';
import { isCopiedName } from '../replies/placeholders.js';
import { Mind, reply, type Tool } from '../roles/actor/mind.js';
import type { Runner } from '../runner/runner.js';
import { ALL_TEXTS } from './texts.js';

/** A percept, and what came of it. Pain starts no turn, so it has no reply and no time. */
export type Turn = {
  percept: Percept;
  reply: string | null;
  concept: number | null;
  actionsBefore: number;
  durationMs: number | null;
};

/** What a driver hands over. The rest has defaults. */
export type PerceptInput = Pick<Percept, 'text'> & Partial<Percept>;

export const DRIVER_REPAIRS = 2;

export const NO_DRIVER_MODEL = 'This needs a model of its own, and the plan has none to lend. Give --driver-model.';
const WORD_THRESHOLD = 0.4;

/** The turn loop of a scenario. A driver only hands it percepts. */
export class Session {
  readonly texts: Texts<keyof typeof ALL_TEXTS>;
  /** Each subject there has been. The last is the present one. */
  readonly subjects: { turns: Turn[]; mind: Mind; parts: SubjectParts }[];
  /** The turns that all subjects have taken. */
  taken = 0;

  constructor(
    readonly runner: Runner,
    readonly scenario: Scenario,
    archived: Record<string, string>,
  ) {
    this.texts = new Texts(archived, ALL_TEXTS);
    this.subjects = [{ turns: [], mind: this.mind, parts: runner.parts }];
  }

  get mind(): Mind {
    return this.runner.parts.get(Mind);
  }

  get turns(): Turn[] {
    return this.subjects.at(-1)?.turns ?? [];
  }

  /** The driver's own model. Without one it is the subject's. */
  get model(): Model {
    const model = this.runner.plan.drivers.get('driver');
    if (!model) throw new Stop('no_model', NO_DRIVER_MODEL);
    return model;
  }

  /** The effects of one more step of a part that is no agent of the plan. No agent's name has brackets. */
  effects(part = 'driver'): Effects {
    const latest = this.turns.findLast(({ percept }) => !isPain(percept));
    return this.runner.effectsFor(`(${part})`, latest?.percept.text ?? null);
  }

  /** One turn, or for pain only its memory. `offered` are tools that an actor has for this turn. */
  async deliver(input: PerceptInput, offered: Tool[] = []): Promise<Turn> {
    const { mind, runner, turns } = this;
    const { source = 'cli', text, at = turns.length, salience = null, novelty = null, metadata = {} } = input;
    const sensed = { source, text, at: at + mind.delayS, salience, novelty };
    const percept = { ...sensed, metadata };
    const turn: Turn = { percept, reply: null, concept: null, actionsBefore: mind.actions.length, durationMs: null };
    const effects = this.effects('percept');
    effects.record('percept', percept);
    turns.push(turn);
    mind.trace?.('percept', source === 'cli' ? text : `(${source}) ${text}`);
    if (isPain(percept)) {
      mind.remember(effects, { kind: 'pain', percept, isCounted: false });
      return turn;
    }

    this.taken += 1;
    await this.remember(percept, effects);
    turn.concept = mind.memory.episodes.at(-1)?.concept ?? null;
    mind.offered = offered;
    const before = runner.gateway.usage.elapsedMs;
    await runner.run(text, sensed);
    turn.durationMs = runner.gateway.usage.elapsedMs - before;
    turn.reply = asText(runner.output?.output);
    if (!mind.actions.slice(turn.actionsBefore).some(({ tool, invalid }) => tool === 'respond' && !invalid))
      mind.act(this.effects('subject'), reply(turn.reply));
    return turn;
  }

  /** Puts a subject that remembers nothing in place of the present one. */
  renew(): void {
    this.runner.forget();
    this.subjects.push({ turns: [], mind: this.mind, parts: this.runner.parts });
  }

  /** A subject that never had a turn has nothing to report, so the one before it stands for the run. */
  dropIdleSubjects(): void {
    while (this.subjects.length > 1 && this.turns.length === 0) this.subjects.pop();
    this.runner.parts = this.subjects.at(-1)?.parts ?? this.runner.parts;
  }

  /** Delivers inputs until the subjects have taken so many turns. */
  async deliverAll(inputs: PerceptInput[], mostTurns: number): Promise<Turn[]> {
    const turns: Turn[] = [];
    for (const input of inputs)
      if (this.taken < mostTurns || isPain({ source: 'cli', ...input })) turns.push(await this.deliver(input));
    return turns;
  }

  /** Tells whoever is watching. */
  say(text: string): void {
    this.mind.trace?.('driver', text);
  }

  /** Asks the driver's model for JSON. The run fails if no reply is valid. */
  require<Value extends Json>(schema: JsonObject, prompt: string, model = this.model): Promise<Value> {
    const call = new JsonCall<Value>(model, schema, DRIVER_REPAIRS, this.texts, { instruction: prompt });
    return call.require(this.effects(), withPrompt(null, prompt));
  }

  /** The same in one call, whose reply may be of no use. */
  attempt<Value extends Json>(
    schema: JsonObject,
    prompt: string,
    { soleField, judged }: Pick<JsonWanted, 'soleField' | 'judged'> = {},
  ): Promise<JsonReply<Value>> {
    const call = new JsonCall<Value>(this.model, schema, 0, this.texts, { soleField, instruction: prompt });
    return call.attempt(this.effects(), withPrompt(null, prompt), judged);
  }

  /** The name that a model gave to its draft, unless it only copied our example. */
  ownName(drafted: string, otherwise: string): string {
    return isCopiedName(drafted) ? clip(otherwise, 50) : drafted;
  }

  /** What the present subject sensed and did, for a model to read. */
  transcript(): string {
    const { turns, mind } = this;
    const lines = turns.flatMap(({ percept, actionsBefore }, at) => [
      `Percept (${percept.source}): ${percept.text}`,
      ...mind.actions
        .slice(actionsBefore, turns[at + 1]?.actionsBefore)
        .map(({ tool, arguments: given, output }) =>
          tool === 'respond' ? `Reply: ${output}` : `Tool ${tool} ${asText(given)}: ${output}`,
        ),
    ]);
    return lines.join('\n');
  }

  /** Which concept is nearest is journalled, so that a later release may find it in another way. */
  private async remember(percept: Percept, effects: Effects): Promise<void> {
    const { memory } = this.mind;
    const { embedder } = this.runner.plan;
    const { text } = percept;
    const vector = embedder && text.trim() !== '' ? await callEmbedder(effects, embedder.model, text) : null;
    const request = { concepts: memory.concepts.all.length, text: hashJson(text) };
    const nearest = await performLocal(effects, 'concept', request, () =>
      memory.concepts.nearest(text, vector, embedder?.threshold ?? WORD_THRESHOLD),
    );
    this.mind.remember(effects, { kind: 'percept', percept, nearest, vector });
  }
}
