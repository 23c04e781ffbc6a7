import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { POLICIES, PRIORITIES } from '../journal/format.js';
import { BACKENDS } from '../sandbox/backend.js';
import { numberIn } from '../syntax/form.js';

export function wholeNumber(least = Number.MIN_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^[+-]?\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new InvalidArgumentError(`Give a whole number${least >= 0 ? ` of at least ${least}` : ''}.`);
  };
}

/** An amount may be typed with its dollar sign. */
export function anyNumber(least = Number.NEGATIVE_INFINITY): (text: string) => number {
  return (text) => {
    const value = numberIn(text.trim().replace(/^\$/, ''));
    if (value !== undefined && value >= least) return value;
    throw new InvalidArgumentError(`Give a number${least >= 0 ? ` of at least ${least}` : ''}, like 0.8.`);
  };
}

function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [text.slice(0, equals).trim()]: text.slice(equals + 1) };
}

/** Their values are text. Any other's are words or numbers, with spaces or commas between them. */
const TEXT_OPTIONS = ['host', 'body', 'stop'];

/** Adds a line with the field that a plan would have. */
function modelField(text: string, earlier = ''): string {
  const [[name, value]] = Object.entries(assignment(text)) as [[string, string]];
  return `${earlier}\n(${name} ${TEXT_OPTIONS.includes(name.toLowerCase()) ? JSON.stringify(value) : value.replaceAll(',', ' ')})`;
}

/** Those of `--allow-host`, and the one of `--model-option host=…`. Without a scheme, that may be plain HTTP by accident. */
export function listAllowedHosts(allowed: string[] = [], modelFields = ''): string[] {
  const typed = [...modelFields.matchAll(/^\(host "(https?:\/\/[^"\\/?#@*,]+)(?:[/?][^\n]*)?"\)$/gim)];
  return [...allowed, ...typed.flatMap(([, host = '']) => (URL.canParse(host) ? host : []))];
}

/** The flags that several commands share. */
export const FLAGS = {
  input: () => new Option('--input <text>', "the run's input").conflicts('inputFile'),
  inputFile: () =>
    new Option('--input-file <file>', 'read the input from a file, parsed if it is .json; - is standard input'),
  seed: () => new Option('--seed <number>', 'the seed of every random draw').argParser(wholeNumber()),
  set: () => new Option('--set <name=value>', 'override a parameter; may be repeated').argParser(assignment),
  model: () => new Option('--model <model>', 'replace every agent\'s model; "test" needs none installed'),
  modelOption: () =>
    new Option('--model-option <name=value>', 'an option of that model, like omit=seed; may be repeated').argParser(
      modelField,
    ),
  allowHost: () =>
    new Option('--allow-host <host>', 'let keys and headers go to this host; may be repeated').argParser(
      (host, earlier: string[] = []) => [...earlier, host],
    ),
  journalDir: () => new Option('--journal-dir <dir>', `where the journals are (default: ${DEFAULT_JOURNAL_DIR})`),
  tag: () =>
    new Option('--tag <word>', 'a word to find the record by in list and view; may be repeated').argParser(
      (tag, earlier: string[] = []) => [...earlier, tag],
    ),
  note: () => new Option('--note <text>', 'a remark to show beside the record in list and view'),
  transcripts: () => new Option('--no-transcripts', "leave out the journal's agents/ folder"),
  cache: () => new Option('--cache <dir>', 'reuse the replies kept in this folder, and keep new ones there'),
  limit: () => new Option('--limit <name=value>', 'raise a run-wide limit; may be repeated').argParser(assignment),
  jobs: () =>
    new Option('--jobs <number>', 'how many calls may be in flight at once (default: 1)').argParser(wholeNumber(1)),
  retries: () =>
    new Option(
      '--retries <number>',
      'how often a failed call is tried again (default: 3 in a sweep, else 0)',
    ).argParser(wholeNumber(0)),
  limitRows: () => new Option('--limit-rows <number>', 'take at most this many rows').argParser(wholeNumber(1)),
  queue: () => new Option('--queue <url>', 'the Redis that joins a sweep and its workers: redis://HOST'),
  priority: () => new Option('--priority <priority>', 'on a queue, high overtakes other sweeps').choices(PRIORITIES),
  sandbox: () =>
    new Option('--sandbox <kind>', 'what isolates commands (default: bubblewrap on Linux)').choices(BACKENDS),
  image: () => new Option('--image <name>', "a container's image (default: python:3.12-slim)"),
  policy: () =>
    new Option(
      '--policy <policy>',
      'how approvals are settled (default: auto_approve in a scenario, else ask)',
    ).choices(POLICIES),
  driverModel: () =>
    new Option('--driver-model <model>', "the model of the driver or the judge (default: the subject's)"),
  roundup: () => new Option('--roundup <model>', 'have this model sum the run up in its report'),
  turns: () => new Option('--turns <number>', 'the most turns that the subject takes').argParser(wholeNumber(1)),
  save: () => new Option('--save <file>', 'keep the percepts as a scenario for test'),
  force: () => new Option('--force', 'write over the file, if it exists'),
  continue: () => new Option('--continue <run>', "start from that run's memory and findings"),
  components: () => new Option('--components <dir>', "a campaign's components (default: components, beside it)"),
  trace: () => new Option('--trace', 'show what the subject senses, remembers and does'),
  strict: () => new Option('--strict', 'exit 1 if the output is tainted'),
  dev: () => new Option('--dev', 'show prompts, replies and stack traces'),
  json: () => new Option('--json', 'print the result as JSON'),
  quiet: () => new Option('--quiet', 'print no progress'),
} satisfies Record<string, () => Option>;
