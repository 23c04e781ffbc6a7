import type { ScoreHook } from 'sim-agent';
import { scoreOutput } from './score.js';

/** The paper's eight versions of a reply, which forgive a greeting, a sign-off and Markdown's emphasis. */
function listVersions(reply: string): string[] {
  const lines = reply.trim().split('\n');
  const cuts = [lines, lines.slice(1), lines.slice(0, -1), lines.slice(1, -1)].map((kept) => kept.join('\n'));
  return [...cuts, ...cuts.map((cut) => cut.replaceAll('*', ''))];
}

/** IFEval's loose criterion: each instruction must be followed by some version of the reply. */
const scoreLoosely: ScoreHook = ({ output, gold }) => scoreOutput(output, gold, listVersions);

export default scoreLoosely;
