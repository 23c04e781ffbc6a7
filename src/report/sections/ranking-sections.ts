import { plural } from '../../base/text.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import type { RankedVariant } from '../../records/scores/ranking.js';
import { figure, range, showSigned } from '../figures.js';
import { labelOf, type Section, type Table } from './section.js';
import { across } from './study-tables.js';

const TWO_TESTS =
  "A rank tests the strengths and corrects for one variant's rivals, while a comparison tests the means and corrects for all the comparisons of the report, so only one of them may set a close pair apart.";

export function rankingSections(report: SweepReport, scorer: string): Section[] {
  const [ranking, games] = [report.ranking?.[scorer], report.games?.[scorer]];
  if (!ranking?.length || !games) return [];
  const { wins, played, firstWon, longerWon, orderAgreement } = games;
  const names = ranking.map(({ variant }) => variant);
  const showWins = (winner: string, loser: string): string => {
    const [won = 0, lost = 0] = [wins[winner]?.[loser], wins[loser]?.[winner]];
    return winner === loser ? '' : `${won} of ${won + lost}`;
  };
  const isCompared = report.comparisons.some((comparison) => comparison.scorer === scorer);
  const sways = [
    firstWon !== null &&
      `The output in the first place won ${figure(firstWon)} of the judge's calls, and its two orders agree in ${figure(orderAgreement)} of the games.`,
    longerWon !== null && `The longer output won ${figure(longerWon)} of the games where the lengths differ.`,
  ];
  return [
    {
      kind: 'text',
      text: `A mean is the share of its games that a variant won. The ranking is of ${plural(played, 'game')}. A strength is in log-odds: a lead of 1 wins 73% of games. A rank spans the places that the games leave open.`,
    },
    makeRankingTable(report, scorer),
    ...(isCompared ? [{ kind: 'text' as const, text: TWO_TESTS }] : []),
    { kind: 'text', text: 'The games that each variant on the left won, with a tie as a half:' },
    ...across(
      names,
      names.map((winner) => [winner, ...names.map((loser) => showWins(winner, loser))]),
    ),
    ...(firstWon === null ? [] : [{ kind: 'text' as const, text: sways.filter(Boolean).join(' ') }]),
  ];
}

export function makeRankingTable({ ranking, variants }: SweepReport, scorer: string): Table {
  return {
    kind: 'table',
    head: ['variant', 'strength', '95% interval', 'rank'],
    rows: (ranking?.[scorer] ?? []).map((each) => [
      labelOf(variants.find(({ name }) => name === each.variant) ?? { name: each.variant, oracle: false }),
      showSigned(each.strength),
      range(each.interval),
      showRank(each),
    ]),
  };
}

export function showRank({ rank: [best, worst] }: RankedVariant): string {
  return best === worst ? String(best) : `${best} to ${worst}`;
}
