import type { VerifyHook } from 'sim-agent';
import { type Game, play } from './game24.js';

const legal: VerifyHook<Game> = (game) => {
  const left = play(game);
  return typeof left === 'string' ? { status: 'fail', critique: left } : { status: 'ok' };
};

export default legal;
