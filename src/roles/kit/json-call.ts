import { Stop } from '../../base/errors.js';
import { isObject, type Json, type JsonObject, parseJson } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import { type Conversation, extend } from '../../models/conversation.js';
import type { Model, Reply } from '../../models/model.js';
import type { Effects } from '../../runner/effects.js';
import { Callee, callModel } from '../../runner/model-call.js';
import { type Problems, problemTexts, problemWith } from './json-schema.js';
import type { Text, Texts } from './texts.js';

/** The last reply, with its value or else with what is wrong with it. */
export type JsonReply<Value> =
  { reply: Reply; value: Value; problem?: undefined } | { reply: Reply; value?: undefined; problem: string };

/** Asks a model for JSON of a schema, and asks again as often as the plan allows. */
export class JsonCall<Value extends Json = Json> {
  readonly calls: number;
  private readonly callee: Callee;
  private readonly problems: Problems;
  private readonly repair: Text;

  constructor(
    model: Model,
    private readonly schema: JsonObject,
    private readonly repairs: number,
    texts: Texts,
    /** A reply may be the bare value of this field, since the object around it is only for the provider. */
    private readonly soleField?: string,
  ) {
    this.calls = 1 + repairs;
    this.callee = new Callee(model, schema);
    this.problems = problemTexts(texts);
    this.repair = texts.get('repair');
  }

  async attempt(effects: Effects, question: Conversation): Promise<JsonReply<Value>> {
    let conversation = question;
    let answer = this.read(await callModel(effects, this.callee, conversation));
    for (let repair = 0; answer.problem !== undefined && repair < this.repairs; repair++) {
      const answered = extend(conversation, { role: 'assistant', content: answer.reply.text });
      conversation = extend(answered, { role: 'user', content: this.repair({ problem: answer.problem }) });
      answer = this.read(await callModel(effects.step('repair'), this.callee, conversation));
    }
    if (answer.problem !== undefined) effects.countInvalidReply();
    return answer;
  }

  /** Fails the run if no reply is valid. */
  async require(effects: Effects, question: Conversation): Promise<{ reply: Reply; value: Value }> {
    const answer = await this.attempt(effects, question);
    if (answer.problem === undefined) return answer;
    const { text, truncated } = answer.reply;
    const cure = truncated
      ? "It was cut off, so raise the model's (max-tokens N)."
      : 'Allow (repairs N), or make the prompt clearer.';
    throw new Stop(
      'failed',
      'invalid_reply',
      `${effects.lane.agent.name}: the reply "${oneLine(text, 80)}" is not valid: ${answer.problem}. ${cure}`,
    );
  }

  private read(reply: Reply): JsonReply<Value> {
    const text = reply.text.trim();
    let value: Json | undefined;
    try {
      value = parseJson(/^```(?:json)?\n(.*)```$/is.exec(text)?.[1] ?? text);
    } catch {}
    if (this.soleField !== undefined && !isObject(value)) {
      const wrapped = { [this.soleField]: value ?? text };
      if (!problemWith(wrapped, this.schema, this.problems)) value = wrapped;
    }
    if (value === undefined) return { reply, problem: this.problems.notJson() };
    const problem = problemWith(value, this.schema, this.problems);
    return problem === undefined ? { reply, value: value as Value } : { reply, problem };
  }
}
