import type { PromptHook } from 'sim-agent';
import { listFiles, questionIn } from './question.js';

const ENDING = "End with a line like 'Answer: ...'.";

const debateTurn: PromptHook<{ from: Record<string, string> }> = ({ input, from, agent, activation }) => {
  const others = Object.entries(from).filter(([author]) => author !== agent);
  const views = others.map(([author, text]) => `${author} says:\n${text}`).join('\n\n');
  const content =
    others.length === 0
      ? `${questionIn(input)}\n\nThink step by step. ${ENDING}`
      : `${views}\n\nThey may be wrong. Answer the question again: ${questionIn(input)}\n\n${ENDING}`;
  // A debater keeps its history, so it is sent a row's images once.
  const parts = activation === 1 ? listFiles(input) : [];
  return parts.length > 0 ? [{ role: 'user', content, parts }] : content;
};

export default debateTurn;
