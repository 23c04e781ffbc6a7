import type { PromptHook } from 'sim-agent';

const ENDING = "End with a line like 'Answer: ...'.";

const debateTurn: PromptHook<{ input: string | { question: string } | null; from: Record<string, string> }> = ({
  input,
  from,
  agent,
}) => {
  const others = Object.entries(from).filter(([author]) => author !== agent);
  if (others.length === 0)
    return `${typeof input === 'string' ? input : (input?.question ?? '')}\n\nThink step by step. ${ENDING}`;
  const views = others.map(([author, text]) => `${author} says:\n${text}`).join('\n\n');
  return `${views}\n\nWeigh these against your own reasoning, and answer again. ${ENDING}`;
};

export default debateTurn;
