import { inspect } from 'node:util';
import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { clip, suggest } from '../base/text.js';
import { POLICIES, PRIORITIES } from '../journal/format.js';
import { BACKENDS } from '../sandbox/backend.js';
import { Sexpr } from '../syntax/sexpr.js';

/** Gives what a wrong value "must be", and nothing for a right one. */
type Check = (value: unknown) => string | undefined;

function requireThat(words: string, isRight: (value: unknown) => boolean): Check {
  return (value) => (isRight(value) ? undefined : words);
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isFunction = (value: unknown): boolean => typeof value === 'function';
const isSource = (value: unknown): boolean => isText(value) || value instanceof Sexpr;
const isModel = (value: unknown): boolean =>
  isText(value) || isFunction(value) || (isObject(value) && isFunction(value.doGenerate));
const isTexts = (value: unknown): boolean => Array.isArray(value) && [...value].every(isText);
const isPaths = (value: unknown): boolean => isText(value) || isTexts(value);

function isPlans(value: unknown): boolean {
  if (!isObject(value)) return false;
  // An instance of a class, such as a Map, would pass for an object with no plans in it.
  const prototype: object | null = Object.getPrototypeOf(value);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  return isPlain && Object.values(value).every(isSource);
}

const ANYTHING: Check = () => undefined;
const TEXT = requireThat('text', isText);
const FLAG = requireThat('true or false', (value) => typeof value === 'boolean');
const WHOLE = requireThat('a whole number', Number.isSafeInteger);
const COUNT = requireThat('a whole number of at least 1', (value) => Number.isSafeInteger(value) && Number(value) >= 1);
const NOT_NEGATIVE = requireThat('a whole number of at least 0', (value) => Number(value) >= 0);
const FUNCTION = requireThat('a function', isFunction);
const OBJECT = requireThat('an object', isObject);
const requireChoice = (choices: readonly unknown[]): Check =>
  requireThat(`one of ${choices.join(', ')}`, (value) => choices.includes(value));

const OPTIONS = {
  allowHosts: requireThat('a list of hosts', isTexts),
  arc: TEXT,
  at: TEXT,
  atLeast: requireThat('a number', Number.isFinite),
  budget: requireThat('a number of at least 0', (value) => Number.isFinite(value) && Number(value) >= 0),
  cache: TEXT,
  campaign: TEXT,
  components: TEXT,
  continue: TEXT,
  continuous: FLAG,
  dev: FLAG,
  driverModel: TEXT,
  expect: TEXT,
  explain: COUNT,
  file: TEXT,
  goal: TEXT,
  image: TEXT,
  input: ANYTHING,
  jobs: COUNT,
  journalDir: TEXT,
  limitRows: COUNT,
  limits: OBJECT,
  lockS: COUNT,
  model: requireThat('a model string or a function, or a model of the AI SDK', isModel),
  note: TEXT,
  onEvent: FUNCTION,
  onNotice: FUNCTION,
  onProgress: FUNCTION,
  out: TEXT,
  params: OBJECT,
  persona: TEXT,
  plan: TEXT,
  plans: requireThat('an object of texts', isPlans),
  policy: requireChoice(POLICIES),
  priority: requireChoice(PRIORITIES),
  queue: TEXT,
  reply: TEXT,
  reruns: COUNT,
  rescore: TEXT,
  research: FLAG,
  retries: (value) => WHOLE(value) ?? NOT_NEGATIVE(value),
  roundup: TEXT,
  rows: requireThat('a list of rows', Array.isArray),
  runHooks: FLAG,
  download: FLAG,
  sandbox: requireChoice(BACKENDS),
  scenarios: requireThat('a path or a list of paths', isPaths),
  scorer: TEXT,
  seed: WHOLE,
  serverMoved: FLAG,
  signal: requireThat('an AbortSignal', (value) => value instanceof AbortSignal),
  source: requireThat('text', isSource),
  startOver: FLAG,
  stateKept: FLAG,
  strict: FLAG,
  study: TEXT,
  tags: requireThat('a list of texts', isTexts),
  takeOver: FLAG,
  transcripts: FLAG,
  turns: COUNT,
  upgrade: TEXT,
  variant: TEXT,
} satisfies Record<string, Check>;

export type OptionName = keyof typeof OPTIONS;

export const LIVE_OPTIONS: OptionName[] = [
  'onEvent',
  'signal',
  'dev',
  'jobs',
  'retries',
  'sandbox',
  'image',
  'allowHosts',
];
export const RUN_OPTIONS: OptionName[] = [
  'plan',
  'source',
  'input',
  'seed',
  'params',
  'model',
  'journalDir',
  'transcripts',
  'cache',
  'policy',
  'tags',
  'note',
  ...LIVE_OPTIONS,
];

/** A JavaScript caller has no types to catch a misspelt option, which would quietly run another experiment. */
export function checkOptions(options: object, names: OptionName[]): void {
  if (!isObject(options)) throw new SimAgentError(`The options must be an object with some of: ${names.join(', ')}.`);
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name as OptionName))
      throw new SimAgentError(`There is no option "${name}".${suggest(name === 'set' ? 'params' : name, names)}`);
    const expected = value === undefined ? undefined : OPTIONS[name as OptionName](value);
    if (expected === undefined) continue;
    // An address may hold a password.
    const given = name === 'queue' ? '' : `, not ${clip(inspect(value), 80)}`;
    throw new SimAgentError(`The option ${name} must be ${expected}${given}.`);
  }
}
