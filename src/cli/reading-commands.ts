import { type Command, Option } from 'commander';
import { anyNumber, type FLAGS, wholeNumber } from './flags.js';

/** Takes the arguments and then the flags, and may give an exit code. */
type Handler = (...values: never[]) => Promise<number | undefined> | number | undefined;

export type AddCommand = (
  name: string,
  summary: string,
  flags: readonly (keyof typeof FLAGS)[],
  load: () => Promise<{ default: Handler }>,
) => Command;

export const RUN = "a journal folder, latest, or the start of a run's name";

/** The commands that read a record and make no call. */
export function addReadingCommands(add: AddCommand): void {
  add(
    'frontier',
    "find the best votes and cascades that a sweep's samples allow, with no call",
    ['journalDir', 'dev'],
    () => import('./commands/frontier.js'),
  )
    .argument('<sweep>', RUN)
    .option(
      '--budget <amount>',
      'pick the best design within this mean cost of a trial: dollars, or tokens if nothing has a price',
      anyNumber(0),
    )
    .option('--at-least <score>', 'pick the cheapest design with this mean score', anyNumber())
    .option('--scorer <name>', 'the scorer to go by (default: the first)')
    .option('--out <dir>', "where to write the plans and their study (default: beside the sweep's folder)")
    .addOption(new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'latex', 'json']));
  add(
    'label',
    "label a random sample of a sweep's outputs, to correct a judge's scores",
    ['journalDir', 'dev'],
    () => import('./commands/label.js'),
  )
    .argument('<sweep>', RUN)
    .option('--scorer <name>', 'the scorer that the labels check (default: the only one, or the only judge)')
    .option('--count <rows>', 'how many rows to draw in all, with those that have labels (default: 50)', wholeNumber(1))
    .option('--out <file>', "the file of labels (default: the scorer's own, or else one beside the study)");
  add('inspect', "query a run's memory", ['journalDir'], () => import('./commands/inspect.js'))
    .argument('<run>', RUN)
    .argument(
      '<query>',
      'memory_recall, causal_links, predict_outcome, pain_history, energy_status, system_stats, concept_query or temporal_patterns',
    )
    .argument('[words...]', 'what to look for');
  add('list', 'list past runs', ['journalDir'], () => import('./commands/list.js'));
  add('show', 'print a run as a transcript', ['journalDir'], () => import('./commands/show.js')).argument('<run>', RUN);
  add(
    'view',
    'open all studies in a live workbench, or one or two records as an HTML file',
    ['journalDir', 'dev'],
    () => import('./commands/view.js'),
  )
    .argument('[run]', `${RUN}; without one, it serves the workbench`)
    .argument('[other]', 'a record to compare it with')
    .option('--out <file>', 'write the page there, and open no browser')
    .option('--port <number>', "the workbench's port (default: any that is free)", wholeNumber(0))
    .option('--no-open', 'open no browser');
  add(
    'export',
    'print a run or a sweep in a format for other tools',
    ['journalDir', 'dev'],
    () => import('./commands/export.js'),
  )
    .argument('<run>', RUN)
    .addOption(
      new Option(
        '--format <format>',
        'for a run json (the default), chat or otel; for a sweep markdown (the default), latex, json, svg, chat, calls or inspect',
      ).choices(['json', 'chat', 'otel', 'markdown', 'latex', 'svg', 'calls', 'inspect']),
    )
    .option(
      '--figure <name>',
      'for svg: scores (the default), cost, curve, steps, ranking, reliability, or values for a why; for a later scorer, like cost:SCORER',
    )
    .option(
      '--table <name>',
      'for latex or markdown, one table alone: scores, equal-cost, curve or ranking; or like scores:SCORER',
    )
    .option('--out <file>', 'write it there; for calls a .jsonl, .csv or .parquet file, and for inspect a folder')
    .addOption(writing('--transcripts', "write the journal's agents/ folder"))
    .addOption(writing('--trials <dir>', "write each of a sweep's trials as a folder there", 'transcripts'))
    .addOption(writing('--files <dir>', 'write the files that its agents changed there', 'transcripts', 'trials'));
  add(
    'find',
    "search a sweep's prompts, replies and judges' reasons",
    ['journalDir'],
    () => import('./commands/find.js'),
  )
    .argument('<sweep>', RUN)
    .argument('<text...>', 'what to look for, as plain text in any letter case');
}

/** An option of `export` that writes folders, and so goes with no other. */
function writing(flags: string, description: string, ...others: string[]): Option {
  return new Option(flags, description).conflicts(['format', 'out', ...others]);
}
