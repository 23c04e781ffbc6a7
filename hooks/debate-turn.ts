import type { PromptHook } from 'sim-agent';
import { questionIn } from './question.js';

const ENDING = "End with a line like 'Answer: ...'.";

const debateTurn: PromptHook<{ from: Record<string, string> }> = ({ input, from, agent }) => {
  const others = Object.entries(from).filter(([author]) => author !== agent);
  if (others.length === 0) return `${questionIn(input)}\n\nThink step by step. ${ENDING}`;
  const views = others.map(([author, text]) => `${author} says:\n${text}`).join('\n\n');
  return `${views}\n\nThey may be wrong. Answer the question again: ${questionIn(input)}\n\n${ENDING}`;
};

export default debateTurn;
