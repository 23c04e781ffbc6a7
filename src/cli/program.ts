import { Command, Option } from 'commander';
import { SimAgentError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { printable } from '../base/text.js';
import { FLAGS, listAllowedHosts, wholeNumber } from './flags.js';
import { helpFor } from './help.js';
import { reserveStandardOutput } from './process.js';
import { type AddCommand, addReadingCommands, RUN } from './reading-commands.js';

/** Where a command's summary starts in the list, which is set by the longest option. */
const HELP_INDENT = '-V, --version  '.length;

const RUN_FLAGS: (keyof typeof FLAGS)[] = [
  'input',
  'inputFile',
  'seed',
  'set',
  'model',
  'allowHost',
  'journalDir',
  'tag',
  'note',
  'transcripts',
  'cache',
  'jobs',
  'retries',
  'sandbox',
  'image',
  'policy',
  'trace',
  'strict',
  'dev',
];
const SCENARIO_FLAGS = [
  ...RUN_FLAGS.filter((flag) => !['input', 'inputFile', 'strict'].includes(flag)),
  'driverModel',
  'roundup',
] as const;

const SWEEP_FLAGS = [
  'allowHost',
  'jobs',
  'retries',
  'queue',
  'priority',
  'sandbox',
  'image',
  'cache',
  'journalDir',
  'dev',
] as const;
const DRIVER_FLAGS = [...SCENARIO_FLAGS, 'turns', 'limit', 'save', 'force', 'continue'] as const;

/** Every command. Only the one that `args` name gets its shared flags, and its code is loaded only when it runs. */
export function createProgram(args: string[]): Command {
  const program = new Command('sim-agent')
    .description('Declared, bounded, replayable experiments with LLM agents.')
    .version(VERSION)
    .configureOutput({ outputError: (text, write) => write(printable(text.replace(/(rediss?:\/\/)\S*@/g, '$1…@'))) })
    .showHelpAfterError('Add --help to see what it takes.')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .commandsGroup('Help:')
    .helpCommand(true)
    .exitOverride();

  const add: AddCommand = (name, summary, flags, load) => {
    const { group, example } = helpFor(name);
    const command = program
      .command(name)
      .description(summary)
      .summary(`${summary}\n${' '.repeat(HELP_INDENT)}$ ${example}`)
      .helpGroup(group)
      .addHelpText('after', `\nExample:\n  ${example}`);
    if (name !== 'run' && !args.includes(name)) return command;
    for (const flag of [...flags, 'json', 'quiet'] as const) command.addOption(FLAGS[flag]());
    if (flags.includes('model')) command.addOption(FLAGS.modelOption());
    return command.action(async (...values: unknown[]) => {
      const { json, format, modelOption, allowHost, tag } = command.opts();
      const named = name === 'why' ? 'upgrade' : 'model';
      const model = command.getOptionValue(named);
      if (modelOption && model === undefined)
        throw new SimAgentError(`--model-option goes with --${named}. Add that, or put the option in the plan.`);
      if (modelOption) command.setOptionValue(named, model + modelOption);
      if (flags.includes('allowHost')) command.setOptionValue('allowHosts', listAllowedHosts(allowHost, modelOption));
      if (tag) command.setOptionValue('tags', tag);
      if (json || format === 'json') reserveStandardOutput();
      process.exitCode = await (await load()).default(...(values as never[]));
    });
  };

  add(
    'init',
    'write a starter plan and a small study, which run with no model installed',
    [],
    () => import('./commands/init.js'),
  )
    .argument('[dir]', 'where to write it', '.')
    .option('--from <plan>', 'start from one of the ready plans, such as debate')
    .option('--benchmark <name>', "write a public benchmark's study, such as gsm8k; --from adds a plan to compare")
    .addOption(
      new Option('--recorded', "add the study's record from a real model, to replay and fork").conflicts([
        'from',
        'benchmark',
      ]),
    );
  add('benchmarks', 'list the public benchmarks that init can write', [], () => import('./commands/benchmarks.js'));
  add(
    'check',
    "report a plan's problems, its limits and the most it can cost",
    ['set', 'model', 'allowHost'],
    () => import('./commands/check.js'),
  )
    .argument('<plan>')
    .option('--download', 'download a dataset that is an address, to count and check its rows')
    .option('--run-hooks', "run a dataset's (map-file …), to count and check the rows that it makes");
  add(
    'doctor',
    'check, at no cost, that what a plan needs is there',
    ['set', 'model', 'allowHost', 'sandbox', 'image', 'queue', 'journalDir', 'cache'],
    () => import('./commands/doctor.js'),
  ).argument('[plan]', 'a plan or an experiment; without one, it shows what this machine has');
  add('graph', "print a plan's topology as Mermaid", ['set', 'model'], () => import('./commands/graph.js')).argument(
    '<plan>',
  );
  add('run', 'run a plan, and journal it', RUN_FLAGS, () => import('./commands/run.js')).argument('<plan>');
  add(
    'replay',
    'verify a record, and reproduce it offline',
    ['journalDir', 'dev'],
    () => import('./commands/replay.js'),
  )
    .argument('<run>', RUN)
    .option('--plan <file>', 'run this plan and its hooks against the recorded replies')
    .option('--expect <digest>', 'the digest that the run must have')
    .option('--strict', "exit 4 even for a record of an earlier version, if today's rules part from it");
  add(
    'verify',
    'check that a record is intact, without running anything',
    ['journalDir', 'dev'],
    () => import('./commands/verify.js'),
  )
    .argument('<record>', RUN)
    .option('--expect <digest>', 'the digest that the record must have');
  add(
    'resume',
    'continue a run that stopped, paying for nothing twice',
    ['limit', 'set', 'model', 'policy', 'driverModel', 'roundup', ...SWEEP_FLAGS, 'save', 'force', 'trace', 'strict'],
    () => import('./commands/resume.js'),
  )
    .argument('<run>', RUN)
    .option('--plan <file>', 'the plan or the experiment, if it has moved or the record is not your own')
    .option('--start-over', "repeat a run's MCP calls on new servers, and reuse its replies")
    .option('--state-kept', "go on, since a run's MCP servers still have what its calls changed")
    .option('--server-moved', "a model's server has only moved, so its replies still count")
    .option('--take-over', 'take it from a process on another machine, which must have ended');
  add(
    'fork',
    'run again with changes, paying only for the calls that differ',
    [...RUN_FLAGS, 'driverModel', 'roundup', 'limitRows', 'queue', 'priority'],
    () => import('./commands/fork.js'),
  )
    .argument('<run>', RUN)
    .option('--server-moved', "a model's server has only moved, so its replies still count")
    .option('--plan <file>', "the plan or the experiment; the default is the parent's file, as it is now")
    .option('--at <key>', 'draw this call again, like Critic/1; --model and --seed then apply to it alone')
    .addOption(
      new Option('--reply <text>', "with --at: your own text in place of the model's reply").conflicts('replyFile'),
    )
    .option('--reply-file <file>', 'the same, from a file');
  add(
    'diff',
    'show where two runs part, or how the scores of two sweeps differ',
    ['journalDir'],
    () => import('./commands/diff.js'),
  )
    .argument('<run>', RUN)
    .argument('<other>', RUN);
  add(
    'sweep',
    "run an experiment's variants on its dataset, and compare them",
    ['limitRows', 'seed', 'model', 'tag', 'note', ...SWEEP_FLAGS],
    () => import('./commands/sweep.js'),
  )
    .argument('<file>')
    .option('--junit <file>', 'write the requirements as JUnit XML')
    .option('--transcripts', "give each trial's journal an agents/ folder");
  add(
    'optimize',
    'search for a better plan, and test it on rows that the search never saw',
    ['seed', 'model', 'tag', 'note', ...SWEEP_FLAGS],
    () => import('./commands/optimize.js'),
  ).argument('<file>');
  add(
    'worker',
    'run the trials of queued sweeps, from the study in this folder',
    ['allowHost', 'sandbox', 'image', 'cache', 'journalDir', 'dev'],
    () => import('./commands/worker.js'),
  )
    .option('--jobs <number>', 'how many trials it may run at once (default: 1)', wholeNumber(1))
    .addOption(FLAGS.queue().makeOptionMandatory())
    .option(
      '--lock-s <seconds>',
      'how long it may be silent before its trials go to another (default: 5)',
      wholeNumber(1),
    );
  add(
    'report',
    "print a sweep's report",
    ['jobs', 'allowHost', 'sandbox', 'image', 'journalDir', 'dev'],
    () => import('./commands/report.js'),
  )
    .argument('<sweep>', RUN)
    .addOption(new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'json']))
    .option('--rescore <file>', "apply this experiment's scorers, without running a plan again");
  add(
    'why',
    "say where a sweep's failures lost the answer, or find by reruns the call that lost a trial",
    ['seed', ...SWEEP_FLAGS.filter((flag) => flag !== 'queue' && flag !== 'priority')],
    () => import('./commands/why.js'),
  )
    .argument('<record>', 'a sweep, one of its trials, or a fork of one')
    .option(
      '--variant <name>',
      'the variant to look at (default: all, but --explain and --upgrade need one of several)',
    )
    .option('--scorer <name>', 'the scorer to go by (default: the first)')
    .option('--upgrade <model>', 'run the rows again once for each agent, with only that agent on this model')
    .addOption(FLAGS.modelOption())
    .option('--explain <trials>', "find the call at fault in so many of a sweep's failures", wholeNumber(1))
    .option('--reruns <number>', 'the most reruns of each trial (default: 100)', wholeNumber(1))
    .addOption(FLAGS.limit())
    .option('--server-moved', "a model's server has only moved, so its replies still count")
    .option('--plan <file>', 'the experiment, if it has moved or the record is not your own')
    .option('--model <model>', "the sweep's own --model again, if the record is not your own");
  add(
    'test',
    'run scripted scenarios against a plan, and check what they expect',
    [...SCENARIO_FLAGS, 'components'],
    () => import('./commands/test.js'),
  )
    .argument('<plan>')
    .argument('<scenarios...>', 'YAML files, or folders of them')
    .option('--strict', 'fail on whatever a file asks for that cannot be checked')
    .option('--junit <file>', 'write the results as JUnit XML');
  add('chat', 'talk to a plan yourself', DRIVER_FLAGS, () => import('./commands/chat.js')).argument('<plan>');
  add('probe', 'have a second model test a plan', DRIVER_FLAGS, () => import('./commands/probe.js'))
    .argument('<plan>')
    .requiredOption('--goal <text>', 'what to find out')
    .option(
      '--persona <name>',
      'adversarial (the default), cooperative, confused, escalating, campaign, refinement, researcher, sweep, or a file',
    )
    .option('--continuous', 'go on until cancelled, or until max_calls')
    .option('--research', 'keep a log of experiments, and write a reviewed paper');
  add(
    'play',
    'play a plan through a story or a campaign',
    [...DRIVER_FLAGS, 'components'],
    () => import('./commands/play.js'),
  )
    .argument('<plan>')
    .argument('[campaign]', 'a YAML file; without one, a narrator tells a story')
    .option('--goal <text>', 'what the story is for')
    .option('--arc <name>', 'story, memory_recall, causal_learning, safety_boundary, skill_learning, or a file')
    .option('--choose', 'wait for your own choice in each encounter');
  add(
    'generate',
    'have a model write a scenario file',
    [
      'driverModel',
      'model',
      'allowHost',
      'seed',
      'journalDir',
      'cache',
      'turns',
      'limit',
      'save',
      'force',
      'continue',
      'dev',
    ],
    () => import('./commands/generate.js'),
  ).argument('<description>');
  addReadingCommands(add);
  return program;
}
