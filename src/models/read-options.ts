import type { JsonObject } from '../base/json.js';
import { isObject, jsonOrText } from '../base/json.js';
import { noteKeyVariable } from '../base/secrets/environment.js';
import type { Field, Fields } from '../syntax/fields.js';
import { hasCredentials, parseHost } from './hosts/hosts.js';
import type { Budget, Model, ModelOptions, Provider } from './model.js';

const MAX_TIMEOUT_S = 2_000_000;
const MAX_RETRIES = 100;
/** llama.cpp gives any number. */
const MAX_LOGPROBS = 1000;
/** The most that OpenAI, Ollama and vLLM give. */
export const MOST_LOGPROBS = 20;

/** A model with what its declaration says of it. */
export function withDeclared(model: Model, fields: Fields): Model {
  const { provider } = model;
  for (const option of provider.unsupported) {
    fields.each(option)[0]?.error(`The ${provider.name} provider cannot honour (${option} …). Remove it.`);
  }
  const options = readOptions(fields);
  if (provider.needsThinkLevel && typeof options.think === 'boolean')
    fields
      .get('think')
      ?.error(`The ${provider.name} provider cannot turn thinking on or off. Use none, low, medium or high.`);
  const declared = defined({
    declaresMaxTokens: fields.has('max-tokens') || undefined,
    host: readHost(fields.get('host'), provider),
    apiKeyEnv: readKeyVariable(fields.get('api-key-env')),
    headers: readHeaders(fields.each('header')),
    acceptedFinishes: fields
      .get('accept-finish')
      ?.words()
      .map(({ text }) => text),
    timeoutS: fields.get('timeout-s')?.number(0.001, MAX_TIMEOUT_S),
    retries: fields.get('retries')?.integer(0, MAX_RETRIES),
    patienceS: fields.get('patience-s')?.number(0, MAX_TIMEOUT_S),
    rate: readRate(fields.get('rate')),
    price: readPrice(fields.get('price')),
  });
  const { maxTokens, ...inherited } = model.options;
  return {
    ...model,
    ...declared,
    options: { ...inherited, ...options, maxTokens: options.maxTokens ?? maxTokens },
  } as Model;
}

/** The options of one model that another provider can honour. Those that suit one service go only with its provider. */
export function optionsFor(provider: Provider, { options, provider: original }: Model): ModelOptions {
  const { unsupported, needsThinkLevel } = provider;
  const canThink = !unsupported.includes('think') && !(needsThinkLevel && typeof options.think === 'boolean');
  return defined({
    ...options,
    context: unsupported.includes('context') ? undefined : options.context,
    logprobs: unsupported.includes('logprobs') ? undefined : options.logprobs,
    raw: unsupported.includes('raw') ? undefined : options.raw,
    think: canThink ? options.think : undefined,
    ...(provider !== original && { omit: undefined, body: undefined, jsonMode: undefined, maxTokensField: undefined }),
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
  const think = fields
    .get('think')
    ?.choice(['true', 'false', 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
  return defined({
    temperature: fields.get('temperature')?.number(0),
    topP: fields.get('top-p')?.number(0, 1),
    context: fields.get('context')?.integer(1),
    stop: fields
      .get('stop')
      ?.words()
      .map(({ text }) => text),
    think: think === 'true' || think === 'false' ? think === 'true' : think,
    logprobs: fields.get('logprobs')?.integer(0, MAX_LOGPROBS),
    raw: fields.get('raw')?.boolean(),
    maxTokens: fields.get('max-tokens')?.integer(1),
    omit: fields
      .get('omit')
      ?.words()
      .map(({ text }) => text),
    body: readBody(fields.get('body')),
    jsonMode: fields.get('json-mode')?.choice(['strict', 'schema', 'object', 'prompt']),
    toolMode: fields.get('tool-mode')?.choice(['native', 'json']),
    maxTokensField: fields.get('max-tokens-field')?.word()?.text,
  });
}

export function defined<Options extends object>(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
}

export function readHost(field: Field | undefined, provider?: Provider): string | undefined {
  const host = field?.text();
  if (!field || host === undefined) return undefined;
  const url = parseHost(host, provider?.server);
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

function readKeyVariable(field: Field | undefined): string | undefined {
  const name = readVariable(field);
  if (name !== undefined) noteKeyVariable(name);
  return name;
}

export function readVariable(field: Field | undefined): string | undefined {
  const name = field?.word()?.text;
  if (!field || name === undefined || /^[A-Za-z_]\w*$/.test(name)) return name;
  return field.diagnostics.error(
    { ...field.form, secret: true },
    `(${field.name} …) takes the name of an environment variable, and never the key itself.`,
  );
}

function readBody(field: Field | undefined): JsonObject | undefined {
  const text = field?.text();
  if (!field || text === undefined) return undefined;
  const body = jsonOrText(text);
  return isObject(body) ? body : field.error('(body …) takes a JSON object, like (body "{\\"top_k\\": 20}").');
}

export function readHeaders(fields: Field[]): Model['headers'] {
  const headers = fields.flatMap((field): [string, string][] => {
    const name = field.values.length === 2 ? field.at(0).word()?.text : undefined;
    if (name === undefined || !/^[\w-]+$/.test(name))
      return (
        field.diagnostics.error({ ...field.form, secret: true }, 'Write a header as (header NAME VARIABLE).') ?? []
      );
    return [[name, readKeyVariable(field.at(1)) ?? '']];
  });
  return headers.length > 0 ? Object.fromEntries(headers) : undefined;
}

function readRate(field: Field | undefined): Model['rate'] {
  if (!field) return undefined;
  const fields = field.fields('A rate');
  const rate = {
    requestsPerMinute: fields.get('requests-per-minute')?.number(0.001),
    tokensPerMinute: fields.get('tokens-per-minute')?.number(1),
  };
  fields.finish();
  return rate;
}

function readPrice(field: Field | undefined): Model['price'] {
  if (!field) return undefined;
  if (field.values.length !== 2) return field.error('Write a price as (price IN OUT), in dollars per million tokens.');
  return { input: field.at(0).number(0) ?? 0, output: field.at(1).number(0) ?? 0 };
}
