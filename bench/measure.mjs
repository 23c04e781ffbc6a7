import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const BIN = here('../dist/bin/sim-agent.js');

export const median = (values) => values.toSorted((left, right) => left - right)[Math.floor(values.length / 2)];

export async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function inScratch(work) {
  const dir = mkdtempSync(join(tmpdir(), 'sim-agent-bench-'));
  try {
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Calls an export of a benchmark in a process of its own. Gives its time, its peak memory and what it returned. */
export function inProcess(module, name, ...args) {
  const script = `const work = (await import(${JSON.stringify(module)})).${name};
    const start = performance.now();
    const value = await work(...${JSON.stringify(args)});
    console.log(JSON.stringify({ ms: performance.now() - start, megabytes: process.resourceUsage().maxRSS / 1024, value }));`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }));
}

/** Measures each case in turn, several times over, so that a busy moment hits them all alike. Gives the medians. */
export async function sideBySide(rounds, cases) {
  const figures = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(cases)) {
      // Otherwise a case would wait for the disk to take what the one before it wrote.
      execFileSync('sync');
      figures[name].push(await inScratch(measure));
    }
  }
  return Object.fromEntries(Object.entries(figures).map(([name, values]) => [name, median(values)]));
}

/** For a figure that has no target. */
export function note(what, value, detail = '') {
  console.log(`     ${what}: ${value.toFixed(2)}${detail && `; ${detail}`}`);
}

export function report(what, value, { atMost, atLeast }, detail = '') {
  if (![atMost, atLeast].some(Number.isFinite)) throw new Error(`"${what}" has no target. Give it one, or use note.`);
  const holds = value <= (atMost ?? value) && value >= (atLeast ?? value);
  const target = [atLeast !== undefined && `at least ${atLeast}`, atMost !== undefined && `at most ${atMost}`]
    .filter(Boolean)
    .join(', ');
  console.log(`${holds ? 'ok  ' : 'MISS'} ${what}: ${value.toFixed(2)} (${target})${detail && `; ${detail}`}`);
  if (!holds) process.exitCode = 1;
}
