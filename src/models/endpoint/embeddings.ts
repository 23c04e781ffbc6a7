import * as z from 'zod/mini';
import { Refusal } from './errors.js';
import { COUNT, type Protocol, parseBody } from './protocol.js';

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  input: z.union([z.string(), z.array(z.unknown()).check(z.minLength(1))]),
  dimensions: COUNT,
  encoding_format: z.optional(z.enum(['float', 'base64'])),
});

/** OpenAI's Embeddings. */
export const serveEmbeddings: Protocol = async (given, backend) => {
  const { model = '', input, dimensions, encoding_format: format } = parseBody(REQUEST, given, ['user'], backend);
  const texts = [input].flat();
  if (!texts.every((text) => typeof text === 'string'))
    throw new Refusal('input cannot be honoured as tokens, since each model has its own. Send texts.');
  const { vectors, inputTokens } = await backend.ask({ texts, dimensions });
  const data = vectors.map((vector, index) => ({
    object: 'embedding',
    index,
    embedding: format === 'base64' ? Buffer.from(Float32Array.from(vector).buffer).toString('base64') : vector,
  }));
  return { object: 'list', model, data, usage: { prompt_tokens: inputTokens, total_tokens: inputTokens } };
};
