import { functionProvider } from './function.js';
import type { Provider, ProviderName } from './model.js';
import { testProvider } from './test.js';

/** The clients of network providers are slow to load, so only a run that calls one loads it. */
export async function loadProvider(name: ProviderName): Promise<Provider> {
  if (name === 'ollama') return (await import('./ollama.js')).ollamaProvider;
  if (name === 'openai') return (await import('./openai.js')).openaiProvider;
  return name === 'test' ? testProvider : functionProvider;
}
