import type { Provider } from '../model.js';

export const ollamaProvider: Provider = {
  name: 'ollama',
  server: { hostVariable: 'OLLAMA_HOST', defaultHost: '127.0.0.1', defaultPort: '11434' },
  unsupported: ['api-key-env'],
  load: async () => (await import('./ollama-adapter.js')).ollamaAdapter,
};
