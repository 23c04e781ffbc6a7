// What the games of a pairwise judge with no fixed rival come to.

import { roundFloatNoise } from '../../base/json.js';
import { randomStream } from '../../base/random.js';
import { plural } from '../../base/text.js';
import { countKeptRows, listRepeats, locateTrial } from '../../journal/grid.js';
import type { Game } from '../../journal/schemas/score-shapes.js';
import { isGap, listEntries, NO_FAULTS } from '../../journal/trial-scores.js';
import { isConnected, type Wins } from '../../stats/bradley-terry.js';
import { countWins, type Result, rankPlayers, type Standing } from '../../stats/ranking.js';
import { mean } from '../../stats/statistics.js';
import { wantedTrials } from '../reports/race-report.js';
import { readRows } from '../rows/sweep-rows.js';
import { drawMeetings, orderByName } from '../sweeps/meetings.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import type { ScoreTable } from './score-table.js';

export type RankedVariant = { variant: string } & Standing;

/** The shares count a tie as a half, and are null if no game bears on them. */
export type GamesReport = {
  /** How many games each variant won against each other, with a tie as a half. */
  wins: Record<string, Record<string, number>>;
  played: number;
  /** The games with no result: those that could not be judged, and those still to be played. */
  missing: number;
  /** How often the output in the first place won, how often the longer one did, and how often the two orders agreed. */
  firstWon: number | null;
  longerWon: number | null;
  orderAgreement: number | null;
};

type Rankings = { ranking: Record<string, RankedVariant[]>; games: Record<string, GamesReport>; warnings: string[] };

/** Nothing, unless some scorer ranks. */
export function computeRankings(record: SweepRecord, table: ScoreTable): Rankings | undefined {
  const ranked = record.start.scorers.flatMap(({ name, pairs }, at) =>
    pairs === undefined ? [] : { name, ...rankVariants(record, table, at) },
  );
  if (ranked.length === 0) return undefined;
  return {
    ranking: Object.fromEntries(ranked.map(({ name, ranking }) => [name, ranking])),
    games: Object.fromEntries(ranked.map(({ name, games }) => [name, games])),
    warnings: ranked.flatMap(({ name, warnings }) => warnings.map((text) => `In the ranking of ${name}, ${text}`)),
  };
}

function rankVariants(
  record: SweepRecord,
  table: ScoreTable,
  scorer: number,
): { ranking: RankedVariant[]; games: GamesReport; warnings: string[] } {
  const { start } = record;
  // The players go by their names, so that the order of the variants changes nothing.
  const order = orderByName(start);
  const names = order.map((variant) => start.variants[variant]?.name ?? '');
  const players = start.variants.map((_, variant) => order.indexOf(variant));
  const units = listUnits(record, scorer, players, table.inferenceOptions(scorer).clusters);
  const all = units.flat();
  const wins = countWins(names.length, all);
  const due = countKeptRows(start) * start.repeats * (start.scorers[scorer]?.pairs ?? 0);
  const missing = all.length < due ? countMissing(record, scorer, players) : undefined;
  const standings =
    all.length > 0 ? rankPlayers(names.length, units, randomStream(start.seed, 'ranking'), missing?.counts) : [];
  const share = (values: (number | undefined)[]): number | null => {
    const known = values.filter((value) => value !== undefined);
    return known.length > 0 ? roundFloatNoise(mean(known)) : null;
  };
  const games: GamesReport = {
    wins: Object.fromEntries(
      names.map((name, at) => [
        name,
        Object.fromEntries(names.flatMap((other, place) => (place === at ? [] : [[other, wins[at]?.[place] ?? 0]]))),
      ]),
    ),
    played: all.length,
    missing: due - all.length,
    firstWon: share(all.map(({ firstWon }) => firstWon)),
    longerWon: share(all.map(({ longerWon }) => longerWon)),
    orderAgreement: share(all.map(({ firstWon }) => (firstWon === undefined ? undefined : Number(firstWon === 0.5)))),
  };
  const warnings = [
    missing !== undefined &&
      `${describeMissing(games.missing, missing.unjudged, due)}. The strengths leave those out, and the intervals and the ranks allow for any result in them.`,
    all.length > 0 &&
      !isConnected(wins) &&
      `${describeUnbounded(names, wins)}. The games then set no bound on some gaps, which may be greater than shown. Go by the ranks.`,
  ];
  const ranking = standings.map((standing, at) => ({ variant: names[at] as string, ...standing }));
  return {
    ranking: ranking.sort((left, right) => right.strength - left.strength),
    games,
    warnings: warnings.filter((text) => text !== false),
  };
}

/** The games of each row or cluster that has some. */
function listUnits(
  { start, trials }: SweepRecord,
  scorer: number,
  players: number[],
  clusters: string[] | undefined,
): (Game & Result)[][] {
  const units = new Map<string | number, (Game & Result)[]>();
  trials.forEach((trial, number) => {
    const { row, variant } = locateTrial(start, number);
    const unit = clusters?.[row] ?? row;
    for (const game of listEntries(trial)?.[scorer]?.games ?? []) {
      if (!units.has(unit)) units.set(unit, []);
      units.get(unit)?.push({ ...game, player: players[variant] as number, rival: players[game.rival] as number });
    }
  });
  return [...units.values()];
}

/** How many games of each two players have no result, and how many of all those the judge has failed at. */
function countMissing(record: SweepRecord, scorer: number, players: number[]): { counts: Wins; unjudged: number } {
  const { start, trials } = record;
  const isWanted = wantedTrials(record);
  const counts = players.map(() => players.map(() => 0));
  const add = (player = 0, rival = 0, games = 0): void => {
    const own = counts[player] as number[];
    own[rival] = (own[rival] as number) + games;
  };
  const hasFailed = (trial = -1): boolean => {
    const entry = listEntries(trials[trial])?.[scorer];
    return entry !== undefined && isGap(entry) && !NO_FAULTS.includes(entry.missing);
  };
  let [position, unjudged] = [0, 0];
  for (const row of readRows(record)) {
    for (const { host, guest } of drawMeetings(start, row, start.scorers[scorer]?.pairs ?? 0)) {
      const [hosts, guests] = [listRepeats(start, position, host), listRepeats(start, position, guest)];
      const open = hosts.filter(
        (trial) =>
          isWanted(trial) && !listEntries(trials[trial])?.[scorer]?.games?.some(({ rival }) => rival === guest),
      );
      unjudged += open.filter((trial) => hasFailed(trial) && hasFailed(guests[hosts.indexOf(trial)])).length;
      add(players[host], players[guest], open.length);
      add(players[guest], players[host], open.length);
    }
    position += 1;
  }
  return { counts, unjudged };
}

function describeMissing(missing: number, unjudged: number, due: number): string {
  const [all, pending] = [plural(due, 'game'), missing - unjudged];
  if (pending === 0) return `${unjudged} of ${all} could not be judged`;
  const waiting = `${pending} of ${all} ${pending === 1 ? 'has' : 'have'} no result yet, as the sweep is unfinished`;
  return unjudged === 0 ? waiting : `${waiting}, and ${unjudged} more could not be judged`;
}

function describeUnbounded(names: string[], wins: number[][]): string {
  const findings = names.flatMap((name, at) => {
    const [hasWon, hasLost] = [wins[at]?.some(Boolean), wins.some((own) => own[at])];
    if (hasWon && hasLost) return [];
    return `${name} ${hasWon ? 'won every game' : hasLost ? 'lost every game' : 'had no game'}`;
  });
  return findings.join(', ') || 'some variants never won or tied a game against the rest';
}
