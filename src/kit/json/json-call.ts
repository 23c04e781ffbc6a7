import type { Json, JsonObject } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import type { Effects } from '../../effects/effects.js';
import { callModel, ModelConfig, refusalBy } from '../../effects/kinds/model.js';
import { type Conversation, extend, messageOfReply } from '../../models/conversation.js';
import type { Model } from '../../models/model.js';
import { readJson } from '../../replies/json.js';
import type { JsonWanted } from '../../replies/json-wanted.js';
import { explainCut, type Reply } from '../../replies/reply.js';
import type { Text, Texts } from '../texts.js';
import { problemTexts } from './json-schema.js';

/** The last reply, with its value or else with what is wrong with it. */
export type JsonReply<Value> =
  | { reply: Reply; value: Value; problem?: undefined }
  | { reply: Reply; value?: undefined; problem: string; cause?: string };

export type JsonOptions = Pick<JsonWanted, 'soleField' | 'instruction'> & {
  /** Whether the caller has a use for a reply that does not fit, which then needs no repair and is not invalid. */
  isUsable?: (reply: Reply) => boolean;
};

/** Asks a model for JSON of a schema, and asks again as often as the plan allows. */
export class JsonCall<Value extends Json = Json> {
  readonly calls: number;
  readonly config: ModelConfig;
  private readonly wanted: JsonWanted;
  private readonly repair: Text;

  constructor(
    model: Model,
    schema: JsonObject,
    private readonly repairs: number,
    texts: Texts,
    private readonly options: JsonOptions = {},
  ) {
    this.calls = 1 + repairs;
    this.config = new ModelConfig(model, schema);
    this.wanted = { ...options, schema, problems: problemTexts(texts) };
    this.repair = texts.get('repair');
  }

  /** `judged` is what the question asks the model to judge. A refusal is never asked for again. */
  async attempt(effects: Effects, question: Conversation, judged?: Json): Promise<JsonReply<Value>> {
    const ask = async (step: Effects, asked: Conversation): Promise<JsonReply<Value>> => {
      const reply = await callModel(step, this.config, asked);
      if (reply.refusal !== undefined) return { reply, problem: 'it is a refusal' };
      return { reply, ...readJson(reply, { judged, ...this.wanted }) } as JsonReply<Value>;
    };
    const isInvalid = ({ problem, reply }: JsonReply<Value>): boolean =>
      problem !== undefined && !this.options.isUsable?.(reply);
    let conversation = question;
    let answer = await ask(effects, conversation);
    for (let repair = 0; repair < this.repairs; repair++) {
      if (!isInvalid(answer) || answer.reply.refusal !== undefined) break;
      const answered = extend(conversation, messageOfReply(answer.reply));
      conversation = extend(answered, { role: 'user', content: this.repair({ problem: answer.problem }) });
      answer = await ask(effects.step('repair'), conversation);
    }
    if (isInvalid(answer)) effects.countInvalidReply(answer.reply.refusal ?? answer.reply.text);
    else if (answer.reply.truncated) effects.taint('truncated');
    return answer;
  }

  /** Fails the run if no reply is valid. */
  async require(effects: Effects, question: Conversation, judged?: Json): Promise<Value> {
    return requireValid(await this.attempt(effects, question, judged), effects);
  }
}

export function requireValid<Value>(answer: JsonReply<Value>, { agent }: Effects): Value {
  if (answer.problem === undefined) return answer.value;
  const { text, truncated, refusal } = answer.reply;
  if (refusal !== undefined) throw refusalBy(agent, refusal);
  const cure = truncated
    ? `It was cut off${explainCut(answer.reply)}.`
    : // The name of a scenario's driver has brackets, and a plan cannot give it more repairs.
      agent.startsWith('(')
      ? 'Try another --seed, or a larger model with --driver-model.'
      : 'Allow (repairs N), or make the prompt clearer.';
  throw new Stop(
    'invalid_reply',
    `${agent}: the reply "${oneLine(text, 80)}" is not valid: ${answer.cause ?? answer.problem}. ${cure}`,
  );
}
