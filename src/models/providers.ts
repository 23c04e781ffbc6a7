import { functionProvider } from './function.js';
import type { Provider, ProviderName, Reply } from './model.js';
import { testProvider } from './test.js';

/** The clients of network providers are slow to load, so only a run that calls one loads it. */
export async function loadProvider(name: ProviderName): Promise<Provider> {
  if (name === 'ollama') return (await import('./ollama.js')).ollamaProvider;
  if (name === 'openai') return (await import('./openai.js')).openaiProvider;
  return name === 'test' ? testProvider : functionProvider;
}

/** Moves a leading `<think>` block out of the text. One that was cut off is thinking to its end. */
export function withoutThinkBlock(reply: Reply): Reply {
  const opening = /^\s*<think>/.exec(reply.text);
  if (!opening) return reply;
  const [thinking = '', ...rest] = reply.text.slice(opening[0].length).split('</think>');
  const text = rest.join('</think>').trimStart();
  return { ...reply, text, thinking: (reply.thinking ?? '') + thinking.trim() };
}
