import type { CriticHook } from 'sim-agent';

const wordLimit: CriticHook<{ draft: string; params: { words: number } }> = ({ draft, params }) => {
  const words = draft.match(/\S+/g)?.length ?? 0;
  if (words <= params.words) return { status: 'ok' };
  return { status: 'fail', critique: `It has ${words} words. Use at most ${params.words}.` };
};

export default wordLimit;
