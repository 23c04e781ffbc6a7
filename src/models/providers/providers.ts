import type { Provider } from '../model.js';
import { functionProvider } from './function.js';
import { ollamaProvider } from './ollama/ollama.js';
import { openaiProvider } from './openai/openai.js';
import { anthropicProvider, googleProvider, sdkProvider } from './sdk/sdk.js';
import { testProvider } from './test.js';

/** Every provider that a model string may name by a prefix. */
export const PROVIDERS: Provider[] = [
  ollamaProvider,
  openaiProvider,
  anthropicProvider,
  googleProvider,
  sdkProvider,
  functionProvider,
];

/** A string with no known prefix is an Ollama model, since those have colons of their own, like `llama3.2:1b`. */
export function parseModelString(text: string): { provider: Provider; name: string } {
  if (text === testProvider.name) return { provider: testProvider, name: '' };
  const [, prefix = '', name = ''] = /^([^:]*):(.*)$/s.exec(text.trim()) ?? [];
  const provider = providerNamed(prefix.toLowerCase());
  return provider ? { provider, name } : { provider: ollamaProvider, name: text.trim() };
}

export function providerNamed(name: string): Provider | undefined {
  return PROVIDERS.find((provider) => provider.name === name);
}

/** The path of the user's module that a model string names, if it names one. */
export function modulePathIn(text: string): string | undefined {
  const { provider, name } = parseModelString(splitOptions(text)[0]);
  return provider.isUserCode && name !== '' ? name : undefined;
}

/** A model string whose path, if it has one, is changed. */
export function withModulePath(text: string, change: (path: string) => string): string {
  const path = modulePathIn(text);
  return path === undefined ? text : `${parseModelString(text).provider.name}:${change(path)}${splitOptions(text)[1]}`;
}

/** `--model-option` puts its fields on lines after the model's string, so they go wherever that is recorded. */
export function splitOptions(text: string): [model: string, fields: string] {
  const at = text.indexOf('\n(');
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at)];
}
