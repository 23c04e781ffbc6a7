import type { Field, Fields } from '../syntax/fields.js';
import { hasCredentials, parseHost } from './hosts.js';
import type { Budget, Model, ModelOptions, Provider } from './model.js';

const MAX_TIMEOUT_S = 2_000_000;
const MAX_RETRIES = 100;

/** A model with what its declaration says of it. */
export function withDeclared(model: Model, fields: Fields): Model {
  for (const option of model.provider.unsupported) {
    fields.get(option)?.error(`The ${model.provider.name} provider cannot honour (${option} …). Remove it.`);
  }
  const options = readOptions(fields);
  if (model.provider.needsThinkLevel && typeof options.think === 'boolean') {
    fields
      .get('think')
      ?.error(`The ${model.provider.name} provider cannot turn thinking on or off. Use low, medium or high.`);
  }
  return {
    ...model,
    options: { ...options, maxTokens: options.maxTokens ?? model.options.maxTokens },
    host: readHost(fields.get('host'), model.provider),
    apiKeyEnv: readVariable(fields.get('api-key-env')),
    timeoutS: fields.get('timeout-s')?.number(0.001, MAX_TIMEOUT_S) ?? model.timeoutS,
    retries: fields.get('retries')?.integer(0, MAX_RETRIES) ?? model.retries,
    price: readPrice(fields.get('price')),
  };
}

/** The options of one model that another provider can honour. */
export function optionsFor({ unsupported, needsThinkLevel }: Provider, options: ModelOptions): ModelOptions {
  return defined({
    ...options,
    context: unsupported.includes('context') ? undefined : options.context,
    think: needsThinkLevel && typeof options.think === 'boolean' ? undefined : options.think,
  });
}

export function readBudget(field: Field | undefined): Budget {
  const fields = field?.fields('A budget');
  const dollars = (name: string, otherwise: number): number => fields?.get(name)?.number(0) ?? otherwise;
  const budget = {
    request: dollars('request', 0.5),
    hour: dollars('hour', 1),
    day: dollars('day', 10),
    month: dollars('month', 100),
  };
  fields?.finish();
  return budget;
}

function readOptions(fields: Fields): Partial<ModelOptions> {
  const think = fields.get('think')?.choice(['true', 'false', 'low', 'medium', 'high']);
  return defined({
    temperature: fields.get('temperature')?.number(0),
    topP: fields.get('top-p')?.number(0, 1),
    context: fields.get('context')?.integer(1),
    stop: fields
      .get('stop')
      ?.words()
      .map(({ text }) => text),
    think: think === 'true' || think === 'false' ? think === 'true' : think,
    maxTokens: fields.get('max-tokens')?.integer(1),
  });
}

function defined<Options extends object>(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
}

function readHost(field: Field | undefined, provider: Provider): string | undefined {
  const host = field?.text();
  if (!field || host === undefined) return undefined;
  const url = parseHost(host, provider.server);
  // The line is not shown, since it may hold a password.
  const place = { ...field.form, secret: true };
  if (!url)
    return field.diagnostics.error(place, 'This host is not an address. Write one like "http://127.0.0.1:11434".');
  if (!hasCredentials(url)) return host;
  return field.diagnostics.error(
    place,
    'This host has credentials in it, which would enter the journal. Remove them, and use (api-key-env NAME).',
  );
}

function readVariable(field: Field | undefined): string | undefined {
  const name = field?.word()?.text;
  if (!field || name === undefined || /^[A-Za-z_]\w*$/.test(name)) return name;
  return field.diagnostics.error(
    { ...field.form, secret: true },
    '(api-key-env …) takes the name of an environment variable, and never the key itself.',
  );
}

function readPrice(field: Field | undefined): Model['price'] {
  if (!field) return undefined;
  if (field.values.length !== 2) return field.error('Write a price as (price IN OUT), in dollars per million tokens.');
  return { input: field.at(0).number(0) ?? 0, output: field.at(1).number(0) ?? 0 };
}
