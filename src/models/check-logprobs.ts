import { findSecretName } from '../base/secrets/redaction.js';
import { type Completion, type Model, ModelError, modelString } from './model.js';

/** Many servers pass over a request for log-probabilities in silence, and each answer would then lack its labels. */
export function checkLogprobs(model: Model, completion: Completion): Completion {
  const { reply: whole, ...tokens } = completion;
  const { logprobs, ...reply } = whole;
  // Redaction cannot find a secret that is cut into tokens.
  if (logprobs && findSecretName(logprobs.map(({ token }) => token).join('')) !== undefined)
    return { ...completion, reply };
  const wanted = model.options.logprobs;
  const isGiven = logprobs && (wanted === 0 || logprobs.some(({ top }) => top.length > 0));
  if (wanted === undefined || isGiven || reply.text.trim() === '' || reply.toolCalls) return completion;
  const cure = model.provider.isUserCode
    ? 'Have it return {text, logprobs: [{token, logprob, top: [{token, logprob}]}]}'
    : 'Use a server that does, such as llama.cpp, vLLM, or Ollama without "openai:"';
  throw new ModelError(
    `${modelString(model)} gave no log-probabilities. ${cure}, or remove (logprobs …) and (pick-by …).`,
    {
      isFatal: true,
      tokens,
    },
  );
}
