/** What a call is charged for. */
export type Tokens = {
  inputTokens: number;
  outputTokens: number;
  /** Those of the input that were read from the service's cache, written to it, and of these, written for an hour. */
  cachedTokens?: number;
  cacheWriteTokens?: number;
  hourCacheWriteTokens?: number;
  /** Among those of the output. */
  reasoningTokens?: number;
  /** OpenAI's, like `priority` or `flex`, unless it is the default one. */
  serviceTier?: string;
  /** What the service says that it charged for them. */
  billedUsd?: number;
  /** The same in a form that does not say its unit. It is taken for dollars where no price is known. */
  statedCost?: number;
};
