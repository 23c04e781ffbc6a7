import type { Provider } from '../../model.js';

export const ollamaProvider: Provider = {
  name: 'ollama',
  server: {
    hostVariable: 'OLLAMA_HOST',
    defaultHost: '127.0.0.1',
    defaultPort: '11434',
    keyVariable: 'OLLAMA_API_KEY',
    takesKey: (name, host) => isCloudModel(name) || new URL(host).hostname === 'ollama.com',
  },
  unsupported: ['max-tokens-field', 'tool-choice'],
  mayLackTools: true,
  servesOwnWeights: true,
  isHosted: isCloudModel,
  load: async () => (await import('./ollama-adapter.js')).ollamaAdapter,
};

/** The server passes these on to ollama.com. */
function isCloudModel(name: string): boolean {
  return /[:-]cloud$/i.test(name);
}
