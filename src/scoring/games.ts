// In a ranking, each game is judged once, with the trial of the variant whose name comes first.

import type { Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { Effects } from '../effects/effects.js';
import type { Game, Gap, Score } from '../journal/schemas/score-shapes.js';
import { chooseGap, IDLE, isGap } from '../journal/trial-scores.js';
import { mean } from '../stats/statistics.js';
import type { Marks } from './method.js';

/** One of a trial's games: the output to judge it against, or the share that it won when its rival was scored, or why it has neither. */
export type Fixture = { rival: number; name: string } & ({ output: Json } | { share: number } | { gap: Gap });

/** A trial scores the share of its games that it won. If one cannot be judged, the others still count for the ranking. */
export async function playGames(
  fixtures: Fixture[],
  effects: () => Effects,
  judge: (rival: Json, effects: () => Effects) => Promise<Marks>,
): Promise<Score | Gap> {
  if (fixtures.length === 0) return IDLE;
  const games: Game[] = [];
  const results: (Gap | { score: number; reason: string })[] = [];
  for (const fixture of fixtures) {
    // Each has its key whether or not it is played, and the seeds that it would have under (against …).
    const own = effects().standIn('game');
    if ('gap' in fixture) results.push(fixture.gap);
    else if ('share' in fixture)
      results.push({
        score: fixture.share,
        reason: `Against ${fixture.name}: ${fixture.share}. Its trial has the reasons.`,
      });
    else {
      const marks = await judge(fixture.output, () => own).catch(toGap);
      if ('missing' in marks) {
        results.push(marks);
        continue;
      }
      const { score, reason, sway } = marks;
      games.push({ rival: fixture.rival, score, ...sway });
      results.push({ score, reason: `Against ${fixture.name}: ${score}.\n${reason}` });
    }
  }
  const gap = chooseGap(results.filter(isGap));
  if (gap) return { error: gap.error, missing: gap.missing, games };
  const played = results.flatMap((result) => (isGap(result) ? [] : result));
  const reason = played.map((result) => result.reason).join('\n\n');
  return { score: mean(played.map(({ score }) => score)), unextracted: false, reason, games };
}

/** In place of a score that something stopped. Any other error is a fault. */
export function toGap(error: unknown): Gap {
  if (error instanceof Stop) return { error: error.message, missing: error.reason };
  throw error;
}
