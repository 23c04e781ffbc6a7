import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../base/shell.js';
import { type Benchmark, findBenchmark } from '../../library/benchmarks.js';
import { FIRST_STUDY, writeBenchmark, writeStarter } from '../../library/starter.js';
import { type CommonFlags, Output, paint } from '../output.js';

type InitFlags = CommonFlags & { from?: string; benchmark?: string; recorded?: boolean };

export default function init(dir: string, flags: InitFlags): undefined {
  const output = new Output(flags);
  const benchmark = flags.benchmark === undefined ? undefined : findBenchmark(flags.benchmark);
  const files = benchmark ? writeBenchmark(dir, benchmark, flags.from) : writeStarter(dir, flags);
  output.result({ files }, () => paint(files.join('\n')));
  if (benchmark?.needs) output.note(`\n${benchmark.title} needs ${benchmark.needs}`);
  const steps = [
    ...(dir === '.' ? [] : [`cd ${shellWord(dir)}`]),
    ...(flags.recorded ? [`npx sim-agent replay ${FIRST_STUDY}`] : []),
    ...(benchmark ? listBenchmarkSteps(benchmark) : listStarterSteps(dir)),
  ];
  output.note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}

function listBenchmarkSteps({ kind }: Benchmark): string[] {
  const model = kind === 'images' ? 'gemma3:4b' : 'llama3.2:3b';
  return ['npx sim-agent check study.sexpr', `npx sim-agent sweep study.sexpr --model ${model} --limit-rows 50`];
}

function listStarterSteps(dir: string): string[] {
  const plan = readFileSync(join(dir, 'plan.sexpr'), 'utf8');
  const input =
    /--input "[^"]*"/.exec(plan)?.[0] ?? (plan.includes('(workspace') ? '' : '--input "Why are there tides?"');
  return [
    // A plan that needs tests with its question takes them from the study's rows.
    ...(plan.includes('input.tests')
      ? []
      : [`npx sim-agent run plan.sexpr ${input}`.trim(), 'npx sim-agent replay latest']),
    'npx sim-agent sweep study.sexpr',
  ];
}
