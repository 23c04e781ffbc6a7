// OpenAI's Responses API marks each message as commentary or as the final answer, and wants the marks back.

import type { LanguageModelV3Text, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { SdkData } from './sdk-request.js';

type Part = Pick<LanguageModelV3Text, 'text' | 'providerMetadata'>;

export function findPhase(part: Part): unknown {
  return findMarks(part)?.[1].phase;
}

/** The answer among a reply's texts. If they have phases, it is the last message that is no commentary. */
export function splitPhases(parts: Part[]): { text: string; phases?: Pick<SdkData, 'commentary' | 'answer'> } {
  const join = (some: Part[]): string => some.map(({ text }) => text).join('');
  if (!parts.some(findPhase)) return { text: join(parts) };
  const answers = parts.filter((part) => findPhase(part) !== 'commentary');
  const last = answers.at(-1);
  const commentary = parts
    .filter((part) => findPhase(part) === 'commentary')
    .map((part) => ({ type: 'text' as const, text: part.text, providerOptions: keepPhase(part) }));
  return {
    text: join(answers.filter((part) => last && findMarks(part)?.[1].itemId === findMarks(last)?.[1].itemId)),
    phases: { commentary, answer: last && keepPhase(last) },
  };
}

/** They stand under the package's name, which is `azure` for Azure's. */
function findMarks({ providerMetadata = {} }: Part): [string, SharedV3ProviderOptions[string]] | undefined {
  return Object.entries(providerMetadata).find(([, marks]) => marks.phase);
}

/** A message's id is random, so it must stay out of the journal's digest. */
function keepPhase(part: Part): SharedV3ProviderOptions | undefined {
  const marks = findMarks(part);
  return marks && { [marks[0]]: { phase: marks[1].phase } };
}
