// Simulated studies go straight into the report's fold, since thousands of sweeps would take hours.

import seedrandom from 'seedrandom';
import { computeSweepReport } from '../../dist/records/reports/sweep-report.js';
import { readSweep } from '../../dist/records/sweeps/read-sweep.js';
import { judgedStudy } from './labels.ts';
import { range } from './sweeps.ts';

/** Gives a function from drawn trials to the report of a real sweep that had those scores and labels. */
export async function makeReporter({ rows, variants, more, scorer }) {
  const cells = Object.fromEntries(variants.map((name) => [name, name]));
  const data = range(rows, (n) => ({ question: `${n}?`, passage: Math.floor(n / 10), ...cells }));
  const record = readSweep((await judgedStudy({ rows: data, variants, more, scorer }).run()).journal);
  const { repeats } = record.start;
  /** `draw` gives a trial's score, with a `label` if it has one. */
  return (draw) => {
    const labelLines = [];
    for (const [number, trial] of record.trials.entries()) {
      const [variant, slot] = [number % variants.length, Math.floor(number / variants.length)];
      const [row, repeat] = [Math.floor(slot / repeats), slot % repeats];
      const { label, score } = draw({ row, repeat, variant });
      trial.scores = [{ unextracted: false, outputHash: `${number}`, score }];
      if (label !== undefined) labelLines.push({ row, repeat, variant: variants[variant], label });
    }
    if (record.start.scorers[0].labelLines) record.start.scorers[0].labelLines = labelLines;
    return computeSweepReport(record);
  };
}

export function drawRows(count, rows, random) {
  const drawn = new Set();
  while (drawn.size < count) drawn.add(Math.floor(random() * rows));
  return drawn;
}

/** The share of `studies` in which each of some findings holds. */
export function simulate(name, studies, study) {
  const random = seedrandom.alea(name);
  const findings = range(studies, () => study(random));
  const shares = Object.keys(findings[0]).map((key) => [
    key,
    findings.reduce((sum, each) => sum + each[key], 0) / studies,
  ]);
  if (process.env.SIM_AGENT_FIGURES) console.log(name, JSON.stringify(Object.fromEntries(shares)));
  return Object.fromEntries(shares);
}
