// `(think LEVEL)` in the form that each model takes. A name that is not known gets the newest form.

import type { SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../../base/json.js';
import { ModelError, type ModelOptions } from '../../model.js';

/** A model, as its package names it and itself. */
type SdkName = { provider: string; modelId: string };

export interface Thinking {
  /** Each package reads only those under its own name. */
  providerOptions: SharedV3ProviderOptions;
  /** What the package has to be told, for the service to get `max-tokens`. */
  maxOutputTokens: number;
  /** Only if the model gets another level than the plan asks for. */
  warning?: string;
}

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

/** A budget is the model's least, and this share of what `max-tokens` has beyond that. The answer keeps the rest. */
const SHARES: Record<string, number> = { minimal: 0, low: 1 / 8, medium: 1 / 4, high: 1 / 2, xhigh: 5 / 8, max: 3 / 4 };

interface Form {
  names: RegExp;
  levels: string;
  /** In tokens, for a model that takes a budget in place of a level. */
  budget?: { least: number; most: number };
}

const EVERY_LEVEL = LEVELS.join(' ');

/** The first that fits wins. Bedrock and Vertex put more before and after a name. */
const FORMS: Form[] = [
  // Claude up to 4.5. The most is below the longest reply of each.
  {
    names: /claude-(3|[a-z]+-4([-.][0-5](?!\d)|-\d{8}|@|$))/,
    levels: EVERY_LEVEL,
    budget: { least: 1024, most: 31_999 },
  },
  { names: /claude-[a-z]+-4[-.]6/, levels: 'none low medium high max' },
  { names: /claude-(fable|opus-5[-.]5)/, levels: 'low medium high xhigh max' },
  { names: /claude/, levels: 'none low medium high xhigh max' },
  { names: /gemini-2\.5-pro/, levels: 'minimal low medium high xhigh max', budget: { least: 128, most: 32_768 } },
  { names: /gemini-2\.5-flash-lite/, levels: EVERY_LEVEL, budget: { least: 512, most: 24_576 } },
  { names: /gemini-[12]\./, levels: EVERY_LEVEL, budget: { least: 128, most: 24_576 } },
  { names: /gemini-3-pro/, levels: 'low high' },
  { names: /gemini-3(\.[1-6])?-flash/, levels: 'minimal low medium high' },
  { names: /gemini-3/, levels: 'low medium high' },
  { names: /gemini/, levels: 'low medium high xhigh' },
];

/** The packages for OpenAI's two APIs pass a level on as it is, whichever model is behind them. Vertex's is none of them. */
const OPENAI_API = /(?<!^google\.vertex)\.(chat|responses)$/;

export function chooseThinking({ provider, modelId }: SdkName, { think, maxTokens }: ModelOptions): Thinking {
  if (think === undefined) return { providerOptions: {}, maxOutputTokens: maxTokens };
  const asked = think === true ? 'medium' : think || 'none';
  const form = OPENAI_API.test(provider) ? undefined : FORMS.find(({ names }) => names.test(modelId));
  const level = form ? findNearestLevel(asked, form.levels.split(' ')) : asked;
  const budget = form?.budget && level !== 'none' ? sizeBudget(level, form.budget, maxTokens) : undefined;
  const isClaude = modelId.includes('claude');
  if (isClaude && budget !== undefined && budget >= maxTokens)
    throw new ModelError(
      `${modelId} needs at least ${budget} tokens to think in, so (max-tokens ${maxTokens}) leaves none for its answer. Raise the model's (max-tokens N), or give it (think none).`,
      { isFatal: true },
    );
  return {
    providerOptions: {
      openai: { reasoningEffort: level },
      anthropic: buildAnthropicOptions(modelId, level, budget),
      bedrock: buildBedrockOptions(modelId, level, budget),
      google: { thinkingConfig: buildGoogleConfig(level, budget) },
    },
    // Claude's packages add the budget, which would let a reply cost more than its bound.
    maxOutputTokens: isClaude ? maxTokens - (budget ?? 0) : maxTokens,
    warning: level === asked ? undefined : `${modelId} has no (think ${asked}), so it got (think ${level}).`,
  };
}

/** The lower one costs less, but a model that was asked to think must still do so. */
function findNearestLevel(asked: string, levels: string[]): string {
  if (levels.includes(asked) || !LEVELS.includes(asked)) return asked;
  const thinking = levels.filter((level) => level !== 'none');
  return thinking.findLast((level) => LEVELS.indexOf(level) < LEVELS.indexOf(asked)) ?? (thinking[0] as string);
}

function sizeBudget(level: string, { least, most }: NonNullable<Form['budget']>, maxTokens: number): number {
  return Math.min(most, least + Math.floor((SHARES[level] ?? 0) * Math.max(0, maxTokens - least)));
}

/** Sonnet 5.5 refuses `disabled`, and has this for a reply without thinking before it. */
function buildNoThinking(modelId: string): JsonObject {
  return { thinking: { type: /claude-sonnet-5[-.]5/.test(modelId) ? 'between_tools' : 'disabled' } };
}

function buildAnthropicOptions(modelId: string, level: string, budgetTokens: number | undefined): JsonObject {
  if (level === 'none') return buildNoThinking(modelId);
  return budgetTokens === undefined
    ? { thinking: { type: 'adaptive' }, effort: level }
    : { thinking: { type: 'enabled', budgetTokens } };
}

function buildBedrockOptions(modelId: string, level: string, budgetTokens: number | undefined): JsonObject {
  const isClaude = modelId.includes('claude');
  // The package sends nothing for `disabled`, and newer models think unless they are told not to.
  if (level === 'none') return isClaude ? { additionalModelRequestFields: buildNoThinking(modelId) } : {};
  return {
    reasoningConfig:
      budgetTokens === undefined
        ? { type: isClaude ? 'adaptive' : 'enabled', maxReasoningEffort: level }
        : { type: 'enabled', budgetTokens },
  };
}

function buildGoogleConfig(level: string, thinkingBudget: number | undefined): JsonObject {
  if (level === 'none') return { thinkingBudget: 0 };
  return { ...(thinkingBudget === undefined ? { thinkingLevel: level } : { thinkingBudget }), includeThoughts: true };
}
