import { measurePrompt } from '../cost/estimates.js';
import { BYTES_PER_TOKEN } from '../cost/prices.js';
import type { Backend, ChatRequest } from './protocol.js';

/** About what a service counts for a large image. */
const FILE_TOKENS = 1600;

/** Most servers cannot count without a call. An estimate from the request alone is free, and the same in every run. */
export function estimateTokens({ messages, tools, schema }: ChatRequest, backend: Backend): { input_tokens: number } {
  backend.drop('an exact count of tokens, for which it got an estimate');
  const files = messages.flatMap(({ parts = [] }) => parts);
  const bytes = measurePrompt({ messages: messages.map(({ parts: _, ...message }) => message), tools, schema });
  return { input_tokens: Math.ceil(bytes / BYTES_PER_TOKEN) + files.length * FILE_TOKENS };
}
