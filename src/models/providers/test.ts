import { isObject, type Json, type JsonObject } from '../../base/json.js';
import { pick, type Random, randomStream } from '../../base/random.js';
import type { TokenLogprobs } from '../../replies/logprobs.js';
import type { Adapter, Completion, Embedding, Model, ModelRequest, Provider } from '../model.js';
import { modelOf, SERVER_OPTIONS } from '../model.js';

const DIMENSIONS = 64;
const LABELS = [...'ABCDEFGHIJKLMNOPQRST'];
const WORDS = 'amber brook cedar dune ember fern grove heath inlet juniper kelp larch moss north oak pine'.split(' ');

/** No inference: seeded filler, or a seeded value of the schema. It counts words as tokens. */
export const testProvider: Provider = {
  name: 'test',
  unsupported: SERVER_OPTIONS,
  isFake: true,
  load: async () => adapter,
};

export const TEST_MODEL: Model = modelOf(testProvider);

const adapter: Adapter = {
  async complete(_model: Model, { messages, schema, tools, seed, options }: ModelRequest): Promise<Completion> {
    const random = randomStream(seed, 'test');
    const isOneLabel = options.logprobs !== undefined && options.maxTokens === 1;
    const text = isOneLabel
      ? pick(LABELS.slice(0, 4), random)
      : schema
        ? JSON.stringify(valueFor(schema, random))
        : `[test model] ${filler(random, 12)}.`;
    const inputTokens = messages.reduce((sum, { content }) => sum + countWords(content), 0);
    const chanceOfText = options.toolChoice ? 0 : messages.at(-1)?.role === 'tool' ? 0.5 : 0.25;
    if (tools.length === 0 || random() < chanceOfText)
      return {
        reply: {
          text,
          ...(options.logprobs !== undefined && { logprobs: drawLogprobs(text, options.logprobs, seed) }),
        },
        inputTokens,
        outputTokens: countWords(text),
      };
    const { name, parameters } = pick(tools, random);
    return {
      reply: { text: '', toolCalls: [{ name, arguments: valueFor({ ...parameters, type: 'object' }, random) }] },
      inputTokens,
      outputTokens: 1,
    };
  },

  /** The sum of a seeded direction for each word, so texts that share words are near. */
  async embed({ options }: Model, text: string): Promise<Embedding> {
    const streams = (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => randomStream(0, word));
    const vector = Array.from({ length: options.dimensions ?? DIMENSIONS }, () =>
      streams.reduce((sum, random) => sum + (random() < 0.5 ? 1 : -1), 0),
    );
    return { vector, inputTokens: streams.length };
  },
};

/** Each word is a token. Its rivals are letters, each with a seeded part of the probability that is left. */
function drawLogprobs(text: string, count: number, seed: number): TokenLogprobs[] {
  const random = randomStream(seed, 'logprobs');
  return text.split(/(?=\s)/).map((token) => {
    let left = 1;
    const top = [token, ...LABELS.filter((label) => label !== token)].map((each) => {
      const chance = left * (0.5 + 0.4 * random());
      left -= chance;
      return { token: each, logprob: Number(Math.log(chance).toFixed(6)) };
    });
    return { token, logprob: top[0]?.logprob ?? 0, top: top.slice(0, count) };
  });
}

function countWords(text: string): number {
  return text.match(/\S+/g)?.length ?? 0;
}

function filler(random: Random, words: number): string {
  return Array.from({ length: words }, () => pick(WORDS, random)).join(' ');
}

function valueFor(schema: JsonObject, random: Random): Json {
  if (Array.isArray(schema.enum)) return pick(schema.enum, random) ?? null;
  const minimum = Number(schema.minimum ?? Math.min(0, Number(schema.maximum ?? 0)));
  const maximum = Number(schema.maximum ?? minimum + 10);
  switch (schema.type) {
    case 'object': {
      const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
      return Object.fromEntries(properties.map(([name, type]) => [name, valueFor(isObject(type) ? type : {}, random)]));
    }
    case 'array':
      return Array.from({ length: 1 + Math.floor(random() * 3) }, () =>
        valueFor(isObject(schema.items) ? schema.items : {}, random),
      );
    case 'boolean':
      return random() < 0.5;
    case 'integer':
      return minimum + Math.floor(random() * (maximum - minimum + 1));
    case 'number':
      return Math.min(maximum, minimum + Math.round(random() * 100) * ((maximum - minimum) / 100));
    default:
      return filler(random, 4);
  }
}
