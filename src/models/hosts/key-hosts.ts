// The services whose keys may go to them unasked. A service whose hosts belong to its customers, like Azure, has no place here.

export interface Service {
  /** The first is the one that its package of the AI SDK uses. */
  hosts: string[];
  variables: string[];
  /** As in `@ai-sdk/ID`. */
  packageId?: string;
  /** Those with which its package can be sent to anybody's host. */
  hostVariables?: string[];
}

/** Besides the key, OpenAI's own clients send these. */
export const OPENAI_VARIABLES = ['OPENAI_ORG_ID', 'OPENAI_PROJECT_ID', 'OPENAI_CUSTOM_HEADERS'];

export const SERVICES: Service[] = [
  { hosts: ['api.openai.com'], variables: ['OPENAI_API_KEY', ...OPENAI_VARIABLES] },
  { hosts: ['api.anthropic.com'], variables: ['ANTHROPIC_API_KEY'] },
  {
    hosts: ['generativelanguage.googleapis.com'],
    variables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  },
  { hosts: ['ollama.com'], variables: ['OLLAMA_API_KEY'] },
  { hosts: ['openrouter.ai'], variables: ['OPENROUTER_API_KEY'] },
  { hosts: ['api.sambanova.ai'], variables: ['SAMBANOVA_API_KEY'] },
  { packageId: 'cerebras', hosts: ['api.cerebras.ai'], variables: ['CEREBRAS_API_KEY'] },
  { packageId: 'cohere', hosts: ['api.cohere.com', 'api.cohere.ai'], variables: ['COHERE_API_KEY'] },
  { packageId: 'deepinfra', hosts: ['api.deepinfra.com'], variables: ['DEEPINFRA_API_KEY'] },
  { packageId: 'deepseek', hosts: ['api.deepseek.com'], variables: ['DEEPSEEK_API_KEY'] },
  { packageId: 'fireworks', hosts: ['api.fireworks.ai'], variables: ['FIREWORKS_API_KEY'] },
  { packageId: 'gateway', hosts: ['ai-gateway.vercel.sh'], variables: ['AI_GATEWAY_API_KEY'] },
  { packageId: 'groq', hosts: ['api.groq.com'], variables: ['GROQ_API_KEY'] },
  { packageId: 'huggingface', hosts: ['router.huggingface.co'], variables: ['HF_TOKEN', 'HUGGINGFACE_API_KEY'] },
  { packageId: 'mistral', hosts: ['api.mistral.ai'], variables: ['MISTRAL_API_KEY'] },
  { packageId: 'moonshotai', hosts: ['api.moonshot.ai'], variables: ['MOONSHOT_API_KEY'] },
  { packageId: 'perplexity', hosts: ['api.perplexity.ai'], variables: ['PERPLEXITY_API_KEY'] },
  {
    packageId: 'togetherai',
    hosts: ['api.together.xyz', 'api.together.ai'],
    variables: ['TOGETHER_API_KEY', 'TOGETHER_AI_API_KEY'],
  },
  { packageId: 'xai', hosts: ['api.x.ai'], variables: ['XAI_API_KEY'] },
  // These packages make their hosts from the user's own variables.
  {
    packageId: 'azure',
    hosts: [],
    variables: ['AZURE_API_KEY', 'AZURE_OPENAI_API_KEY'],
    hostVariables: ['AZURE_RESOURCE_NAME'],
  },
  {
    packageId: 'amazon-bedrock',
    hosts: [],
    variables: ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_ACCESS_KEY_ID', 'AWS_SESSION_TOKEN'],
    hostVariables: ['AWS_ENDPOINT_URL', 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
  },
];

/** Only over HTTPS, and on its usual port. */
export function isUsualHost(variable: string, { origin }: URL): boolean {
  return SERVICES.some(
    ({ hosts, variables }) => variables.includes(variable) && hosts.some((host) => origin === `https://${host}`),
  );
}

/** By its address, or by its package if only that knows the address. Azure tells a deployment's model with its reply. */
export function isPaidService(url: URL | undefined, id: string | undefined): boolean {
  if (url) return SERVICES.some(({ hosts }) => hosts.includes(url.hostname) && url.hostname !== 'ollama.com');
  return id !== undefined && id !== 'azure' && SERVICES.some(({ packageId }) => packageId === id);
}
