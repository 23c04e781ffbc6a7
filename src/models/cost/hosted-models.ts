// What a model's name tells of who is paid for it, whatever host it is asked for at.

/** The names that only one service's own models have, by that service's name in the list of prices. */
const CLOSED_MODELS: Record<string, string> = {
  anthropic: 'claude-',
  openai: '(ft:)?gpt-([3-9]|chat-|audio|realtime)|chatgpt-|o[134](-|$)|codex-mini|text-embedding-(3|ada)',
  google: 'gemini-',
  'x-ai': 'grok-([3-9]|2-|code|build)',
  deepseek: 'deepseek-(chat|reasoner)$',
  mistral: '(mi|mini|code|dev|magi|pix)s?tral-.*latest$|mistral-embed',
  moonshotai: 'moonshot-v|kimi-.*(preview|latest|turbo)$',
  perplexity: 'sonar(-pro|-reasoning|-deep|$)',
  aws: 'amazon\\.(nova|titan)-',
  voyageai: 'voyage-\\d',
  alibaba: 'qwen[\\d.]*-(max|plus|turbo|flash)',
};

/** A gateway puts its own words first, as in `openrouter/anthropic/claude-…` or `us.anthropic.claude-…`. */
const PATTERNS = Object.entries(CLOSED_MODELS).map(([service, start]) => ({
  service,
  pattern: new RegExp(`(?<=^|[/:]|[a-z]\\.|^databricks-)(${start})[^/]*$`),
}));

/** Open weights are often named after the model that they imitate. OpenRouter's `:free` models cost nothing. */
const IMITATION = /gguf|distill|(?<!flash)[-:]\d+(\.\d+)?b\b|:free$/;

/**
 * The services that only host models, by the names that the AI SDK's packages and gateways have for them.
 * Nobody serves their own weights under such a name.
 */
const HOSTING_SERVICES = new Map(
  Object.entries({
    together: 'togetherai together_ai',
    fireworks: 'fireworks fireworks_ai',
    aws: 'amazon-bedrock bedrock',
    google: 'google-vertex vertex_ai',
    azure: 'azure azure_ai',
    groq: 'groq',
    cerebras: 'cerebras',
    baseten: 'baseten',
    openrouter: 'openrouter',
  }).flatMap(([service, names]) => names.split(' ').map((name) => [name, service])),
);

/** A service, and its own name for a model. */
export type Listing = { service: string; name: string };

export function findClosedModel(given: string): Listing | undefined {
  const text = given.toLowerCase();
  if (IMITATION.test(text)) return undefined;
  for (const { service, pattern } of PATTERNS) {
    const name = pattern.exec(text)?.[0];
    if (name) return { service, name };
  }
  return undefined;
}

export function findHostingService(id: string): string | undefined {
  return HOSTING_SERVICES.get(id);
}

/** For a name like `groq/llama-3.3-70b-versatile`, which a gateway passes on to that service. */
export function findRoute(given: string): Listing | undefined {
  const [prefix = '', ...rest] = given.split('/');
  const service = rest.length > 0 ? findHostingService(prefix) : undefined;
  return service === undefined ? undefined : { service, name: rest.join('/') };
}
