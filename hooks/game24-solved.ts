import type { GoalHook } from 'sim-agent';
import { type Game, play } from './game24.js';

const solved: GoalHook<Game> = (game) => {
  const left = play(game);
  return typeof left !== 'string' && left.length === 1 && Math.abs((left[0] ?? 0) - 24) < 1e-9;
};

export default solved;
