import { type Model, ModelError } from './model.js';

const DEFAULT_VARIABLE = 'OPENAI_API_KEY';
// Local servers take any word as a key. Hiding such a word would garble a text, and protect nothing.
const SHORTEST_SECRET = 8;

export function keyVariableOf(model: Model): string {
  return model.apiKeyEnv ?? DEFAULT_VARIABLE;
}

/** Many servers need no key, so only one that the plan names has to be there. */
export function keyOf(model: Model): string | undefined {
  const variable = keyVariableOf(model);
  const key = process.env[variable]?.trim() || undefined;
  if (key === undefined && model.apiKeyEnv)
    throw new ModelError(`The variable ${variable} is not set. Set it to the API key.`);
  if (key !== undefined && /[^!-~]/.test(key))
    throw new ModelError(`${variable} has a space or a special character in it. Set it to the API key alone.`);
  return key;
}

export function redactApiKeys(text: string, models: Model[], shortest = SHORTEST_SECRET): string {
  const keys = [DEFAULT_VARIABLE, ...models.map(keyVariableOf)].map((variable) => process.env[variable]?.trim() ?? '');
  return keys.reduce((clean, key) => (key.length < shortest ? clean : clean.replaceAll(key, '[API key]')), text);
}
