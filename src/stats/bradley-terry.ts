import { mean } from './statistics.js';

/** `wins[i][j]` is how many games i won against j. */
export type Wins = number[][];

const MOST_STEPS = 200;
/** A longer step of Newton's method may overshoot. */
const LONGEST_STEP = 2;
const PRECISION = 1e-9;

/** The likeliest strengths, as log-odds with a mean of 0. They exist only if `isConnected`. */
export function fitStrengths(wins: Wins, start = wins.map(() => 0)): number[] {
  let strengths = start;
  for (let count = 0; count < MOST_STEPS; count++) {
    const step = findNewtonStep(wins, strengths);
    const length = Math.max(...step.map(Math.abs));
    strengths = strengths.map((strength, at) => strength + (step[at] as number) * Math.min(1, LONGEST_STEP / length));
    if (length < PRECISION) break;
  }
  const centre = mean(strengths);
  return strengths.map((strength) => strength - centre);
}

/** Whether a chain of wins or ties leads from each player to each other. */
export function isConnected(wins: Wins): boolean {
  const reachesAll = (beats: (from: number, to: number) => boolean): boolean => {
    const reached = new Set([0]);
    for (const from of reached) for (const to of wins.keys()) if (beats(from, to)) reached.add(to);
    return reached.size === wins.length;
  };
  const beats = (winner: number, loser: number): boolean => (wins[winner]?.[loser] ?? 0) > 0;
  return reachesAll(beats) && reachesAll((loser, winner) => beats(winner, loser));
}

/** The first player stays where it is, since only differences count. */
function findNewtonStep(wins: Wins, strengths: number[]): number[] {
  const odds = strengths.map(Math.exp);
  const equations = wins.slice(1).map((own, before) => {
    const mine = odds[before + 1] as number;
    let [surplus, curvature] = [0, 0];
    const line = own.map((won, other) => {
      const [lost, theirs] = [wins[other]?.[before + 1] as number, odds[other] as number];
      const weight = ((won + lost) * mine * theirs) / (mine + theirs) ** 2;
      surplus += (won * theirs - lost * mine) / (mine + theirs);
      curvature += weight;
      return -weight;
    });
    line[before + 1] = curvature;
    return [...line.slice(1), surplus];
  });
  return [0, ...solve(equations)];
}

/** By Gauss-Jordan elimination, in place. Each line ends in its right side, and its diagonal is its largest entry. */
function solve(lines: number[][]): number[] {
  for (const [at, pivot] of lines.entries()) {
    for (const line of lines) {
      const factor = line === pivot ? 0 : (line[at] as number) / (pivot[at] as number);
      for (let column = at; column < line.length; column++)
        line[column] = (line[column] as number) - factor * (pivot[column] as number);
    }
  }
  return lines.map((line, at) => (line.at(-1) as number) / (line[at] as number));
}
