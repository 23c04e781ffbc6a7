// The same loops in sim-agent, LangGraph.js and Mastra, as whole processes that take turns.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import measureInspect from './inspect.mjs';
import { BIN, here, report, sideBySide, timeMs } from './measure.mjs';

// Where NODE_EXTRA_CA_CERTS is set, every Node process reads the certificates as it starts, which is no work of the three.
const env = {
  ...process.env,
  NODE_EXTRA_CA_CERTS: undefined,
  LANGSMITH_TRACING: 'false',
  MASTRA_TELEMETRY_DISABLED: '1',
};
const run = (cwd, args) => execFileSync(process.execPath, args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
const ms = (args) => (cwd) => timeMs(() => run(cwd, args));
const bytes = (args) => (cwd) => {
  run(cwd, args);
  return readdirSync(cwd, { recursive: true }).reduce((sum, name) => sum + statSync(join(cwd, name)).size, 0);
};
const ours = (plan, set, ...flags) => [BIN, 'run', here(`loop/${plan}.sexpr`), '--set', set, '--quiet', ...flags];
const peer = (name, work, calls) => [here(`peers/${name}.mjs`), work, String(calls)];

export default async function measure() {
  if (!existsSync(here('node_modules')))
    execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: here('.'), stdio: 'inherit' });
  const compare = (what, figures, own, atLeast, unit = 'ms') => {
    const mastra = figures.mastra
      ? `; Mastra ${figures.mastra.toFixed(0)} ${unit}, ${(figures.mastra / figures[own]).toFixed(1)} times`
      : '';
    report(
      `LangGraph.js against us, ${what}`,
      figures.langgraph / figures[own],
      { atLeast },
      `${figures.langgraph.toFixed(0)} and ${figures[own].toFixed(0)} ${unit}${mastra}`,
    );
  };

  const long = await sideBySide(5, {
    bare: ms(ours('plan', 'rounds=10000', '--no-transcripts')),
    langgraph: ms(peer('langgraph', 'review', 20_000)),
    full: ms(ours('plan', 'rounds=10000')),
    mastra: ms(peer('mastra', 'review', 20_000)),
  });
  compare('20,000 calls without transcripts', long, 'bare', 8);
  compare('20,000 calls with transcripts', long, 'full', 3.5);

  const short = await sideBySide(11, {
    own: ms(ours('plan', 'rounds=1')),
    langgraph: ms(peer('langgraph', 'review', 2)),
    mastra: ms(peer('mastra', 'review', 2)),
  });
  compare('two calls', short, 'own', 3);

  const disk = await sideBySide(1, {
    own: bytes(ours('conversation', 'calls=1000', '--no-transcripts')),
    langgraph: bytes(peer('langgraph', 'conversation', 1000)),
  });
  compare('a conversation of 1,000 calls', disk, 'own', 100, 'bytes');

  await measureInspect();
}
