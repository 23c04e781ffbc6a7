import type { LanguageModelV2Usage, LanguageModelV3GenerateResult, LanguageModelV3Usage } from '@ai-sdk/provider';
import { isObject } from '../../../base/json.js';
import { countIn, type Tokens } from '../../model.js';
import { readExtras, readTier } from '../openai/openai-usage.js';

type Result = Partial<Pick<LanguageModelV3GenerateResult, 'usage' | 'providerMetadata'>>;

export function readSdkUsage({ usage, providerMetadata }: Result): Tokens | undefined {
  if (!usage) return undefined;
  const { inputTokens, outputTokens, ...parts } =
    typeof usage.inputTokens === 'object'
      ? readNested(usage)
      : readFlat(usage as unknown as LanguageModelV2Usage, providerMetadata);
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  return { inputTokens, outputTokens, ...parts, serviceTier: readTier(providerMetadata?.openai?.serviceTier) };
}

function readNested({ inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage): Partial<Tokens> {
  const extras = readExtras(raw ?? {});
  return {
    ...extras,
    inputTokens: countIn(input?.total),
    outputTokens: countIn(output?.total),
    cachedTokens: countIn(input?.cacheRead) || extras.cachedTokens,
    cacheWriteTokens: countIn(input?.cacheWrite) || extras.cacheWriteTokens,
    reasoningTokens: countIn(output?.reasoning),
  };
}

/** In the older specification, each package counts as its service does. */
function readFlat(
  usage: LanguageModelV2Usage,
  { anthropic, bedrock }: Result['providerMetadata'] = {},
): Partial<Tokens> {
  const [input, output, cachedTokens] = [usage.inputTokens, usage.outputTokens, usage.cachedInputTokens].map(countIn);
  const cacheWriteTokens = countIn(
    isObject(bedrock?.usage) ? bedrock.usage.cacheWriteInputTokens : anthropic?.cacheCreationInputTokens,
  );
  // Anthropic and Bedrock leave what their cache did out of the input.
  const inputTokens =
    input !== undefined && (anthropic || bedrock) ? input + (cachedTokens ?? 0) + (cacheWriteTokens ?? 0) : input;
  // Gemini counts its reasoning only in the total.
  const beyondPrompt = (countIn(usage.totalTokens) ?? 0) - (inputTokens ?? 0);
  return {
    inputTokens,
    outputTokens: output === undefined ? undefined : Math.max(output, beyondPrompt),
    cachedTokens,
    cacheWriteTokens,
    reasoningTokens: countIn(usage.reasoningTokens),
  };
}
