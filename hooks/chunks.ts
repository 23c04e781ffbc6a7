import type { ForEachHook } from 'sim-agent';
import { questionIn } from './question.js';

/** Cuts the input into pieces of about `params.chunk` characters, between words. */
const chunks: ForEachHook<{ params: { chunk: number } }> = ({ input, params }) => {
  const pieces = [''];
  for (const word of questionIn(input).split(/(?<=\s)/)) {
    if ((pieces.at(-1) ?? '').length >= params.chunk) pieces.push('');
    pieces[pieces.length - 1] += word;
  }
  return pieces;
};

export default chunks;
