import type { Provider } from '../../model.js';

/** OpenAI's Chat Completions, and every server that is compatible with it. */
export const openaiProvider: Provider = {
  name: 'openai',
  server: {
    hostVariable: 'OPENAI_BASE_URL',
    defaultHost: 'https://api.openai.com',
    defaultPath: '/v1',
    keyVariable: 'OPENAI_API_KEY',
  },
  unsupported: ['context'],
  takesNames: true,
  needsThinkLevel: true,
  load: async () => (await import('./openai-adapter.js')).openaiAdapter,
};
