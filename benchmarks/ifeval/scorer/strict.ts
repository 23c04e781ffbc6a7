import type { ScoreHook } from 'sim-agent';
import { scoreOutput } from './score.js';

/** IFEval's strict criterion: the reply must follow every instruction as it stands. */
const scoreStrictly: ScoreHook = ({ output, gold }) => scoreOutput(output, gold, (reply) => [reply]);

export default scoreStrictly;
