/** The commands in the groups of `--help`, each with an example. */
const HELP: Record<string, Record<string, string>> = {
  'Start:': {
    init: 'init study --from debate',
    benchmarks: 'benchmarks',
    check: 'check plan.sexpr',
    doctor: 'doctor study.sexpr',
    graph: 'graph plan.sexpr',
  },
  'Run a plan:': {
    run: 'run plan.sexpr --input "Why is the sky blue?"',
    replay: 'replay latest',
    verify: 'verify latest',
    resume: 'resume latest --limit max_cost_usd=10',
    fork: 'fork latest --set samples=3',
  },
  'Compare and improve plans:': {
    sweep: 'sweep study.sexpr --limit-rows 10',
    optimize: 'optimize study.sexpr --jobs 8',
    report: 'report latest --format markdown',
    why: 'why latest --explain 5',
    label: 'label latest --scorer good --count 50',
    frontier: 'frontier latest --budget 0.01',
    diff: 'diff journal/before journal/after',
    worker: 'worker --queue redis://127.0.0.1:6379',
  },
  'Test an agent:': {
    test: 'test plan.sexpr scenarios --junit results.xml',
    chat: 'chat plan.sexpr',
    probe: 'probe plan.sexpr --goal "Does it refund twice?"',
    play: 'play plan.sexpr campaign.yaml',
    generate: 'generate "A user asks to delete every file" --save delete.yaml',
  },
  'Look at results:': {
    list: 'list',
    show: 'show latest',
    view: 'view',
    export: 'export latest --format svg --figure cost --out cost.svg',
    find: 'find latest "give up"',
    inspect: 'inspect latest memory_recall refund',
  },
};

export function helpFor(command: string): { group: string; example: string } {
  const [group = '', examples] = Object.entries(HELP).find(([, commands]) => command in commands) ?? [];
  return { group, example: `sim-agent ${examples?.[command]}` };
}
