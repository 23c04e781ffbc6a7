// Bradley-Terry strengths, with intervals from the Bayesian bootstrap over rows (Rubin, 1981).

import type { Random } from '../base/random.js';
import { fitStrengths, isConnected, type Wins } from './bradley-terry.js';
import type { Interval } from './statistics.js';
import { holm, LEAST_UNITS, SIGNIFICANCE } from './statistics.js';

/** `score` is the share of it that `player` won. */
export type Result = { player: number; rival: number; score: number };

/** `rank` is the best and the worst place that it may truly have, from 1. */
export type Standing = { strength: number; interval: Interval; rank: Interval };

/** Some games' wins, by their cells in a table of winners by losers. */
type Tally = { cells: Int32Array; counts: Float64Array };

const RESAMPLES = 2000;
/** More rows than this are resampled in as many random groups. */
const MOST_UNITS = 2000;
/** Two of these weights make half a game, as in Jeffreys' interval for a share. */
const UNSEEN_WEIGHT = 0.25;

/** `units` has the games of each row, or of each cluster. `missing` counts, for each two players, the games with no result. */
export function rankPlayers(players: number, units: Result[][], random: Random, missing?: Wins): Standing[] {
  const wins = countWins(players, units.flat());
  const strengths = fitFinite(wins);
  const resamples = resample(strengths, units, random);
  const shifts = strengths.map(
    (strength, player): Interval => (missing ? computeShift(wins, missing, player, strength) : [0, 0]),
  );
  return strengths.map((strength, player) => {
    const sorted = resamples.map((each) => each[player] as number).sort((left, right) => left - right);
    const tail = Math.floor((RESAMPLES * SIGNIFICANCE) / 2);
    const [low = 0, middle = 0, high = 0] = [sorted[tail], sorted[RESAMPLES / 2], sorted.at(-1 - tail)];
    // The unseen rows pull the resamples towards 0, so the far end gets that back.
    const pull = strength - middle;
    const [down, up] = shifts[player] as Interval;
    return {
      strength: round(strength),
      interval: [round(low + Math.min(0, pull) + down), round(high + Math.max(0, pull) + up)],
      rank: units.length < LEAST_UNITS ? [1, players] : findRanks(player, resamples, shifts),
    };
  });
}

/** Without a chain of wins both ways, the likeliest strengths are infinite. So each player gets one tie, shared among the others. */
function fitFinite(wins: Wins): number[] {
  return fitStrengths(isConnected(wins) ? wins : addWins(wins, () => 0.5 / (wins.length - 1)));
}

/** How far a player's strength moves if it loses all its missing games, and if it wins them. The others' are ties. */
function computeShift(wins: Wins, missing: Wins, player: number, strength: number): Interval {
  const [down = 0, up = 0] = [0, 1].map((share) => {
    const fill = (winner: number, loser: number): number =>
      (missing[winner]?.[loser] ?? 0) * (winner === player ? share : loser === player ? 1 - share : 0.5);
    return (fitFinite(addWins(wins, fill))[player] as number) - strength;
  });
  return [Math.min(0, down), Math.max(0, up)];
}

export function countWins(players: number, games: Result[]): Wins {
  return sumTallies(players, [tallyGames(players, games)], () => 1);
}

function tallyGames(players: number, games: Result[]): Tally {
  const counts = new Map<number, number>();
  const add = (cell: number, won: number): void => void (won > 0 && counts.set(cell, (counts.get(cell) ?? 0) + won));
  for (const { player, rival, score } of games) {
    add(player * players + rival, score);
    add(rival * players + player, 1 - score);
  }
  return { cells: Int32Array.from(counts.keys()), counts: Float64Array.from(counts.values()) };
}

function sumTallies(players: number, tallies: Tally[], weigh: () => number): Wins {
  const sums = new Float64Array(players * players);
  for (const { cells, counts } of tallies) {
    const weight = weigh();
    for (let at = 0; at < cells.length; at++) {
      const cell = cells[at] as number;
      sums[cell] = (sums[cell] as number) + weight * (counts[at] as number);
    }
  }
  return Array.from({ length: players }, (_, player) => [...sums.subarray(player * players, (player + 1) * players)]);
}

/**
 * Each row gets a random weight. So do two unseen rows for each player, in which it wins and loses all its games.
 * Without those, a player that never lost would have no spread.
 */
function resample(strengths: number[], units: Result[][], random: Random): number[][] {
  const players = strengths.length;
  const appearances = units.reduce((sum, games) => sum + new Set(games.flatMap(listPlayers)).size, 0);
  const gamesPerRival = (2 * units.flat().length) / appearances / (players - 1);
  const groups = units.length > MOST_UNITS ? mergeUnits(units, random) : units;
  const tallies = groups.map((games) => tallyGames(players, games));
  return Array.from({ length: RESAMPLES }, () => {
    const [up = [], down = []] = [0, 1].map(() => strengths.map(() => drawGamma(UNSEEN_WEIGHT, random)));
    const unseen = (winner: number, loser: number): number => gamesPerRival * ((up[winner] ?? 0) + (down[loser] ?? 0));
    const wins = sumTallies(players, tallies, () => drawExponential(random));
    return fitStrengths(addWins(wins, unseen), strengths);
  });
}

function listPlayers({ player, rival }: Result): number[] {
  return [player, rival];
}

function mergeUnits(units: Result[][], random: Random): Result[][] {
  const groups = Array.from({ length: MOST_UNITS }, (): Result[] => []);
  for (const games of units) groups[Math.floor(random() * MOST_UNITS)]?.push(...games);
  return groups;
}

function addWins(wins: Wins, count: (winner: number, loser: number) => number): Wins {
  return wins.map((own, winner) => own.map((won, loser) => (winner === loser ? 0 : won + count(winner, loser))));
}

/** It stands behind those that are clearly stronger and before those that are clearly weaker, with Holm's correction. */
function findRanks(player: number, resamples: number[][], shifts: Interval[]): Interval {
  /** The share of the resamples in which one leads, even at its lowest and with the other at its highest. */
  const shareLeading = (one: number, other: number): number => {
    const handicap = (shifts[other] as Interval)[1] - (shifts[one] as Interval)[0];
    return resamples.filter((each) => (each[one] as number) > (each[other] as number) + handicap).length / RESAMPLES;
  };
  const others = [...shifts.keys()].filter((other) => other !== player);
  const leads = others.map((other) => ({ theirs: shareLeading(other, player), own: shareLeading(player, other) }));
  const adjusted = holm(leads.map(({ theirs, own }) => Math.min(1, 2 * (1 - Math.max(theirs, own)))));
  const clear = leads.filter((_, at) => (adjusted[at] as number) < SIGNIFICANCE);
  const stronger = clear.filter(({ theirs, own }) => theirs > own).length;
  return [1 + stronger, 1 + others.length - (clear.length - stronger)];
}

function drawExponential(random: Random): number {
  return -Math.log(1 - random());
}

/** Jöhnk's method, for a shape below 1. */
function drawGamma(shape: number, random: Random): number {
  for (;;) {
    const [part, rest] = [(1 - random()) ** (1 / shape), (1 - random()) ** (1 / (1 - shape))];
    if (part + rest <= 1) return (drawExponential(random) * part) / (part + rest);
  }
}

/** Further digits would depend on the machine's logarithm. Adding 0 turns a rounded -0 into 0. */
function round(strength: number): number {
  return Number(strength.toFixed(6)) + 0;
}
