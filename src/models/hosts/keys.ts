import { redactMessage } from '../../base/secrets/redaction.js';
import { type Model, ModelError } from '../model.js';
import { hostOf } from './hosts.js';

const DEFAULT_VARIABLE = 'OPENAI_API_KEY';
// Local servers take any word as a key. Hiding such a word would garble a text, and protect nothing.
const SHORTEST_SECRET = 8;

export function keyVariableOf(model: Model): string {
  return model.apiKeyEnv ?? model.provider.server?.keyVariable ?? DEFAULT_VARIABLE;
}

export function takesKey(model: Model): boolean {
  return model.apiKeyEnv !== undefined || (model.provider.server?.takesKey?.(model.name, hostOf(model)) ?? true);
}

/** Many servers need no key, so only one that the plan names has to be there. */
export function keyOf(model: Model): string | undefined {
  if (!takesKey(model)) return undefined;
  const variable = keyVariableOf(model);
  const key = process.env[variable]?.trim() || undefined;
  if (key === undefined && model.apiKeyEnv)
    throw new ModelError(`The variable ${variable} is not set. Set it to the API key.`, { isFatal: true });
  if (key !== undefined && /[^!-~]/.test(key))
    throw new ModelError(`${variable} has a space or a special character in it. Set it to the API key alone.`, {
      isFatal: true,
    });
  return key;
}

export function headersOf({ headers = {} }: Pick<Model, 'headers'>): [name: string, value: string][] {
  return Object.entries(headers).map(([name, variable]) => {
    const value = process.env[variable]?.trim();
    if (value && !/[^ -~]/.test(value)) return [name, value];
    throw new ModelError(
      `The variable ${variable} is not set, or has a special character. Set it to the value of the header ${name}.`,
      { isFatal: true },
    );
  });
}

function secretVariablesOf(models: Model[]): string[] {
  return models.flatMap((model) => [keyVariableOf(model), ...Object.values(model.headers ?? {})]);
}

/** For an error's text, before it is cut. */
export function redactApiKeys(text: string, models: Model[]): string {
  return redactKeyVariables(text, [DEFAULT_VARIABLE, ...secretVariablesOf(models)]);
}

/** Hides these variables' values whatever they look like, and then all that any message hides. */
export function redactKeyVariables(text: string, variables: string[]): string {
  const values = variables.map((variable) => process.env[variable]?.trim() ?? '');
  // A server may repeat a header's token without the word before it, such as Bearer.
  const keys = values.flatMap((value) => [value, value.replace(/^\S+ /, '')]);
  const long = keys.filter((key) => key.length >= SHORTEST_SECRET);
  return redactMessage(long.reduce((clean, key) => clean.replaceAll(key, '[API key]'), text));
}
