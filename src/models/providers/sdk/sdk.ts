// The providers that are reached through the AI SDK's packages.

import type { Provider, Server } from '../../model.js';
import { openaiProvider } from '../openai/openai.js';

const SERVERS: Record<string, Server> = {
  anthropic: {
    hostVariable: 'ANTHROPIC_BASE_URL',
    defaultHost: 'https://api.anthropic.com',
    defaultPath: '/v1',
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  google: {
    hostVariable: 'GOOGLE_GEMINI_BASE_URL',
    defaultHost: 'https://generativelanguage.googleapis.com',
    defaultPath: '/v1beta',
    keyVariable: 'GOOGLE_GENERATIVE_AI_API_KEY',
  },
  openai: openaiProvider.server as Server,
};

const PACKAGE_VARIABLES = new Map([
  ['azure', ['AZURE_RESOURCE_NAME']],
  ['amazon-bedrock', ['AWS_REGION']],
  ['google-vertex', ['GOOGLE_VERTEX_PROJECT', 'GOOGLE_VERTEX_LOCATION']],
]);

/** Beside those of `SERVERS`, the packages that `think-options.ts` has options for. */
const THINKING_PACKAGES = ['amazon-bedrock', 'google-vertex'];

/** Any other package says in a warning what it leaves out. */
const LACKED_SAMPLING = new Map([
  ['anthropic', ['penalties']],
  ['openai', ['penalties', 'top-k']],
]);

const services = new Map<string, Provider>();

export const anthropicProvider = providerOf('anthropic', 'anthropic');
export const googleProvider = providerOf('google', 'google');

export const sdkProvider: Provider = {
  ...providerOf('sdk', 'openai'),
  serviceFor(name) {
    const [, id] = /^([a-z][a-z\d-]*)\/./.exec(name) ?? [];
    if (!id) return 'Write it as "sdk:PROVIDER/NAME", like "sdk:mistral/mistral-small-latest".';
    const service = services.get(id) ?? providerOf('sdk', id);
    services.set(id, service);
    return service;
  },
};

/** `id` names the package, as in `@ai-sdk/ID`. */
function providerOf(prefix: string, id: string): Provider {
  const variable = id.toUpperCase().replaceAll('-', '_');
  const isKnown = Object.hasOwn(SERVERS, id);
  return {
    name: prefix,
    server: isKnown
      ? SERVERS[id]
      : {
          hostVariable: `${variable}_BASE_URL`,
          packageVariables: PACKAGE_VARIABLES.get(id),
          keyVariable: `${variable}_API_KEY`,
        },
    unsupported: [
      'context',
      'max-tokens-field',
      'logprobs',
      'raw',
      ...(LACKED_SAMPLING.get(id) ?? []),
      ...(isKnown || THINKING_PACKAGES.includes(id) ? [] : ['think']),
    ],
    needsThinkLevel: true,
    priceId: id,
    serverNameOf: (name) => (prefix === 'sdk' ? name.slice(id.length + 1) : name),
    load: async () => (await import('./sdk-package.js')).packageAdapter(id),
  };
}
