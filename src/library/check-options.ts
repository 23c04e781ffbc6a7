import { inspect } from 'node:util';
import * as z from 'zod/mini';
import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { clip, suggest } from '../base/text.js';
import { POLICIES, PRIORITIES } from '../journal/format.js';
import { BACKENDS } from '../sandbox/backend.js';
import { Sexpr } from '../syntax/sexpr.js';

/** Each schema's error says what it expects, to follow "must be". */
const TEXT = z.string('text');
const FLAG = z.boolean('true or false');
const COUNT = z.int('a whole number of at least 1').check(z.gte(1, 'a whole number of at least 1'));
const FUNCTION = z.instanceof(Function, { error: 'a function' });
const OBJECT = z.looseObject({}, 'an object');
const oneOf = (choices: readonly string[]): z.ZodMiniType => z.enum(choices, `one of ${choices.join(', ')}`);

const OPTIONS = {
  arc: TEXT,
  cache: TEXT,
  campaign: TEXT,
  components: TEXT,
  continue: TEXT,
  continuous: FLAG,
  dev: FLAG,
  driverModel: TEXT,
  expect: TEXT,
  file: TEXT,
  goal: TEXT,
  image: TEXT,
  input: z.unknown(),
  jobs: COUNT,
  journalDir: TEXT,
  limitRows: COUNT,
  limits: OBJECT,
  lockS: COUNT,
  model: z.union(
    [TEXT, FUNCTION, z.looseObject({ doGenerate: FUNCTION })],
    'a model string or a function, or a model of the AI SDK',
  ),
  onEvent: FUNCTION,
  onNotice: FUNCTION,
  onProgress: FUNCTION,
  params: OBJECT,
  persona: TEXT,
  plan: TEXT,
  plans: z.record(z.string(), z.union([z.string(), z.instanceof(Sexpr)], 'an object of texts'), 'an object of texts'),
  policy: oneOf(POLICIES),
  priority: oneOf(PRIORITIES),
  queue: TEXT,
  rescore: TEXT,
  research: FLAG,
  retries: z.int('a whole number').check(z.gte(0, 'a whole number of at least 0')),
  roundup: TEXT,
  rows: z.array(z.unknown(), 'a list of rows'),
  sandbox: oneOf(BACKENDS),
  scenarios: z.union([TEXT, z.array(TEXT)], 'a path or a list of paths'),
  seed: z.int('a whole number'),
  signal: z.instanceof(AbortSignal, { error: 'an AbortSignal' }),
  source: z.union([TEXT, z.instanceof(Sexpr)], 'text'),
  strict: FLAG,
  study: TEXT,
  takeOver: FLAG,
  transcripts: FLAG,
  turns: COUNT,
} satisfies Record<string, z.ZodMiniType>;

export type OptionName = keyof typeof OPTIONS;

export const LIVE_OPTIONS: OptionName[] = ['onEvent', 'signal', 'dev', 'jobs', 'retries', 'sandbox', 'image'];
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
  ...LIVE_OPTIONS,
];

/** A JavaScript caller has no types to catch a misspelt option, which would quietly run another experiment. */
export function checkOptions(options: object, names: OptionName[]): void {
  if (!isObject(options)) throw new SimAgentError(`The options must be an object with some of: ${names.join(', ')}.`);
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name as OptionName))
      throw new SimAgentError(`There is no option "${name}".${suggest(name === 'set' ? 'params' : name, names)}`);
    const expected = z.optional(OPTIONS[name as OptionName]).safeParse(value).error?.issues[0]?.message;
    if (expected === undefined) continue;
    // An address may hold a password.
    const given = name === 'queue' ? '' : `, not ${clip(inspect(value), 80)}`;
    throw new SimAgentError(`The option ${name} must be ${expected}${given}.`);
  }
}
