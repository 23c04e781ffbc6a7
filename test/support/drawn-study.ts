// Draws a small study from all that a study can hold, and the server that answers it.

import { createHash } from 'node:crypto';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { EVERY_ROLE_FILES, everyRoleModel, everyRolePlan } from './every-role.ts';
import { CIRCLES } from './images.ts';
import { pick } from './mutations.ts';
import { SUM_DECLARATION, SUM_SERVER } from './programs.ts';
import { chatReply } from './services.ts';
import { hook } from './study.ts';
import { jsonl, range } from './sweeps.ts';

const hashOf = (text) => createHash('sha256').update(text).digest().readUInt32BE();

/** Keeps notes in its folder, tells the model where that is, and asks two things at once. It takes any error for a reply. */
const PROGRAM = `
  import { appendFileSync, existsSync, readFileSync } from 'node:fs';
  import { request } from 'node:http';
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env;
  const ask = (content) => new Promise((resolve) =>
    request(url + '/chat/completions', { method: 'POST', headers: { authorization: 'Bearer ' + key } }, async (response) =>
      resolve(JSON.parse(Buffer.concat(await response.toArray())).choices?.[0].message.content ?? 'error'),
    ).end(JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })));
  const input = readFileSync(0, 'utf8');
  appendFileSync('notes.txt', await ask(process.cwd() + input));
  const notes = readFileSync('notes.txt', 'utf8');
  const replies = process.argv[2] ? [await ask('a' + notes)] : await Promise.all([ask('a' + notes), ask('b' + notes)]);
  console.log(notes, replies.join(), ['csv', 'tsv', 'json', 'jsonl', 'parquet'].some((kind) => existsSync('rows.' + kind)), existsSync('labels.csv'));`;

const FILES = {
  ...EVERY_ROLE_FILES,
  ...CIRCLES,
  'pick.sexpr': `(system (model default "test") (entry Start)
    (agent Start (role worker) (prompt "{{ input | question }}") (pick-by likelihood (labels 0 1))))`,
  'pool.sexpr': `(system (model default "test") (entry Start)
    (agent Start (role worker) (prompt "{{ input | question }}") (samples 3) (send-to Vote)) (agent Vote (role vote) (answer any)))`,
  'least.mjs': hook('({ trials }) => Math.min(...trials.map(({ score }) => score))'),
  'labels.csv': 'variant,row,repeat,label\na,1,1,1\nc,3,1,0\n',
  'agent.mjs': PROGRAM,
  'server.mjs': SUM_SERVER,
  'inner.sexpr': `(system (model default "test") (entry I) (agent I (role worker) (prompt "{{ input }}") (self-critic "c {{ draft }}") (revision "r {{ critique }}")))`,
  'prefix.mjs': hook("({ from }) => 'So: ' + Object.values(from).map((each) => JSON.stringify(each))"),
  // Any difference between two outputs shows as a difference between their scores.
  'hash.mjs': `import { createHash } from 'node:crypto';
    export default ({ output }) => createHash('sha256').update(JSON.stringify(output)).digest().readUInt32BE() / 2 ** 32;`,
};

/** Its reasons hold the reply, a random number and a path, and must be the same in every run. */
const drawnTests = (name) =>
  `(tests node "const reply = {{ ${name} | json | json }};\\nif (reply.length % 2) throw new Error(reply + Math.random() + __filename);")`;

const SEEN = '{{ input.question }} {{ from }}';
const outsideBlocks = (hasBudget, hasTests) => ({
  // Which of a program's requests fit into a budget is up to the program, if it sends them at once.
  program: (a, _, next) => ({
    [a]: [
      `(role program) (command "node" "agent.mjs" ${hasBudget ? '"serial"' : ''}) (input "${SEEN}") (samples 2)`,
      { 'send-to': next },
    ],
  }),
  mcp: (a, _, next) => ({
    [a]: [`(role actor) (prompt "${SEEN}") (tools sum) (limits (max_tool_calls 3))`, { 'send-to': next }],
  }),
  command: (a, b, next) => ({
    [a]: [`(role worker) (prompt "${SEEN} {{ critique }}")`, { 'send-to': b }],
    [b]: [
      `(role critic) ${hasTests ? drawnTests('draft') : '(command "sh" "-c" "grep -q [0-2] draft" (file "draft" "{{ draft }}"))'} (limits (max_pingpong 2))`,
      { 'on-ok': next, 'on-fail': a },
    ],
  }),
  inner: (a, _, next) => ({
    [a]: [`(role plan) (plan "inner.sexpr") (input "${SEEN}") (same-seeds ${hasTests})`, { 'send-to': next }],
  }),
  hook: (a, _, next) => ({ [a]: ['(role worker) (compute-file "prefix.mjs")', { 'send-to': next }] }),
});

const SCORERS = [
  '(scorer number (match number) (each Start))',
  '(scorer rated (judge default "Rate {{ output }}" (scale 0 1)))',
  '(scorer better (pairwise default "{{ first }} or {{ second }}") (against a))',
  '(scorer runs (command "sh" "-c" "grep -q [0-3] out" (file "out" "{{ output }}")))',
];
/** Its variant has an actor and a program, and its scorers see their files and whether a process of theirs still runs. */
const ENVIRONMENT = {
  fields: `(environment (copy "start" ".") (file "question" "{{ input.question }}") (setup "sh" "-c" "echo 0 >log"))
    (scorer left (command "sh" "/tests/even.sh" (in environment) (copy "hidden" "/tests")))
    (scorer running (command "pgrep" "-f" "sleep.8[8]" (in environment)))`,
  variant: '(variant d (plan "terminal.sexpr"))',
  files: {
    'start/notes': 'one 1',
    'hidden/even.sh': 'test $(($(cat log notes | cksum | cut -d " " -f 1) % 2)) = 0',
    'ask.sh': `post() { curl -s $OPENAI_BASE_URL/$1 -H "authorization: Bearer $OPENAI_API_KEY" -d "$(jq -n --arg log "$(cksum <log)" --arg id "$id" "{model: \\"m\\", $2}")"; }
      post chat/completions 'n: 2, messages: [{role: "user", content: $log}]' | jq -r '.choices[].message.content' | tee -a log
      id=$(post responses 'input: $log' | jq -r .id)
      post responses 'previous_response_id: $id, input: "And?"' | jq -r '.output[].content[]?.text' | tee -a log
      post embeddings 'input: [$log, "And?"]' | jq -c '.data[].embedding' | cksum | tee -a log`,
    'terminal.sexpr': `(system (model default "test") (embedder "test") (entry Start)
      (agent Start (role actor) (prompt "{{ input | question }}") (tools bash edit_file) (limits (max_tool_calls 3)) (send-to Mine))
      (agent Mine (role program) (command "sh" "ask.sh") (depends-on "ask.sh") (input "") (in environment)))`,
  },
};
const METRICS = '(metric sure brier said) (metric classes macro-f1 said) (metric-file "least.mjs")';
const LIMITS = [
  '',
  '',
  '(limits (max_calls 4))',
  '(limits (max_calls 5) (on-limit finish))',
  '(limits (max_self_cycles 1))',
];

const quoted = (cell) => (/[",;\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
const table = (separator) => (rows) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => `${cells.map(quoted).join(separator)}\r\n`)
    .join('');

/** For each way to save rows, the file's name and its writer. */
export const FORMATS = {
  jsonl: ['rows.jsonl', jsonl],
  json: ['rows.json', JSON.stringify],
  csv: ['rows.csv', table(',')],
  semicolons: ['rows.csv', table(';')],
  tsv: ['rows.tsv', table('\t')],
  parquet: [
    'rows.parquet',
    (rows) =>
      Buffer.from(
        parquetWriteBuffer({
          columnData: Object.keys(rows[0]).map((name) => ({
            name,
            data: rows.map((row) => row[name]),
            type: 'STRING',
          })),
        }),
      ),
  ],
};

/**
 * Gives a function that writes the study's files: for a server, in a format, and with its variants in either order.
 * `outsideShare` is the chance of each of a program, an MCP server, a command, an inner plan and a hook.
 */
export function drawStudy(random, outsideShare = 0.3, hasEnvironment = false) {
  const limits = pick(LIMITS, random);
  // This takes no draw of its own, so that each seed keeps the rest of its study.
  const hasTests = limits === '';
  const more = Object.entries(outsideBlocks(limits.includes('max_calls'), hasTests)).filter(
    () => random() < outsideShare,
  );
  const declared = ` (params (word "")) (model default "test") ${more.some(([name]) => name === 'mcp') ? SUM_DECLARATION : ''}`;
  const { plan } = everyRolePlan(random, { most: 2, more: more.map(([, block]) => block), declared });
  const hasImages = hashOf(plan) % 3 > 0;
  const image = (colour) => hasImages && { image: `${colour}.png` };
  const rows = range(2, (n) => ({
    question: pick([`This prompt was flagged ${n}`, `Say "${n}", then; stop`, `Two\nlines ${n}`], random),
    answer: String(n),
    ...image(['red', 'blue'][n]),
  }));
  rows.splice(1, 0, { question: 'This row is left out', answer: '', ...image('green') });
  // A reply is a sentence with a digit in it, so `said` has doubts and `read` asks its reader.
  const scorers = [
    '(scorer hash (score-file "hash.mjs"))',
    '(scorer said (match text) (labels "labels.csv"))',
    '(scorer read (match number (within 0.1)) (reader default))',
    ...SCORERS.filter(() => random() < 0.5),
  ];
  if (hasTests && scorers.some((scorer) => scorer.includes('(command')))
    scorers.push(`(scorer tested ${drawnTests('output')})`);
  // These take no draw either.
  if (hashOf(plan) % 2)
    scorers.push(
      `(scorer ranked (pairwise default "{{ first }} beside {{ second }}") ${hashOf(plan) % 4 === 1 ? '(pairs 3)' : ''})`,
    );
  else
    scorers.push(
      '(scorer listed (rubric default "{{ output }}" (criterion "Is short." 2) (criterion "Is not {{ gold }}." -1)))',
    );
  scorers.push(
    '(scorer first (match number) (of Start))',
    '(scorer kind (classify default "{{ transcript | json }}" (classes lost slipped)) (only failed said))',
  );
  const repeats = more.length === 0 ? pick([1, 2], random) : 1;
  // The variants part only at the last agent or at a limit, so they share requests.
  const variants = [
    '(variant a (plan "plan.sexpr"))',
    `(variant b (plan "plan.sexpr") (set (word "b")) ${limits})`,
    '(variant c (plan "pick.sexpr"))',
    ...(hasEnvironment ? [ENVIRONMENT.variant] : ['(variant e (plan "pool.sexpr")) (curve e)']),
  ];
  return (host, format, isReversed) => {
    const [name, write] = FORMATS[format];
    // At this price only a few calls fit under the cap at once, so the others wait for their reservations.
    const model = `"openai:m" (host "${host}") (price 300 300)`;
    const onServer = (text) => text.replace('(model default "test")', `(model default ${model})`);
    return {
      ...FILES,
      ...(hasEnvironment && { ...ENVIRONMENT.files, 'terminal.sexpr': onServer(ENVIRONMENT.files['terminal.sexpr']) }),
      [name]: write(rows),
      'inner.sexpr': onServer(FILES['inner.sexpr']),
      'pick.sexpr': onServer(FILES['pick.sexpr']),
      'pool.sexpr': onServer(FILES['pool.sexpr']),
      'plan.sexpr': onServer(plan)
        .replace('(role chief) (prompt "', '$&{{ params.word }} ')
        .replaceAll('{{ input }}', hasImages ? '{{ input | question }}' : '$&'),
      'study.sexpr': `(experiment (dataset "${name}" (gold answer) (unreadable skip)) (model default ${model}) (repeats ${repeats})
        ${(isReversed ? variants.toReversed() : variants).join(' ')} ${scorers.join(' ')} ${METRICS} ${repeats > 1 ? '(curve a)' : ''} ${hasEnvironment ? ENVIRONMENT.fields : ''})`,
    };
  };
}

/** One token, among whose rivals a label may be missing. */
export function drawLikelihoods(seed) {
  const tokens = [String(seed % 2), 'The', seed % 5 ? ` ${1 - (seed % 2)}` : 'A'];
  const top_logprobs = tokens.map((token, at) => ({ token, logprob: -1 - at * (1 + (seed % 97) / 97) }));
  const logprobs = { content: [{ ...top_logprobs[0], top_logprobs }] };
  return chatReply('', { choices: [{ message: { content: tokens[0] }, logprobs, finish_reason: 'length' }] });
}

/** The reply to a request of Chat Completions. It depends on all of the request, and on nothing else. */
export function replyTo({ messages, response_format: format, tools = [], seed: given, logprobs }) {
  const seed = hashOf(JSON.stringify([given, messages]));
  const schema = format?.json_schema.schema ?? null;
  const say = (message, finish_reason = 'stop') => chatReply('', { choices: [{ message, finish_reason }] });
  const call = (name, given) =>
    say({ content: '', tool_calls: [{ function: { name, arguments: JSON.stringify(given) } }] }, 'tool_calls');
  if (seed % 41 === 0) return say({ content: '', refusal: 'I cannot.' });
  if (logprobs) return drawLikelihoods(seed);
  if (tools.some((tool) => tool.function.name === 'add') && seed % 5 > 0)
    return call(['add', 'add', 'total', 'where'][seed % 4], { n: seed % 10 });
  if (tools.some((tool) => tool.function.name === 'edit_file') && seed % 7 > 0)
    return seed % 3 === 0
      ? call('edit_file', { path: 'notes', old_text: '1', new_text: `1 ${seed}` })
      : call('bash', { command: `echo ${seed} >>log; cat log notes; ls -l question; ${seed % 2 ? 'sleep 88 &' : ''}` });
  if (schema?.properties.final_answer)
    return say({ content: JSON.stringify({ final_answer: ['get 0', '1', '', 'what?'][seed % 4] }) });
  if (schema?.properties.winner)
    return say({ content: JSON.stringify({ reason: 'r', winner: ['first', 'second', 'tie'][seed % 3] }) });
  if (schema?.properties.class)
    return say({ content: JSON.stringify({ reason: 'r', class: seed % 2 ? 'lost' : 'Slipped' }) });
  if (schema?.properties.met) return say({ content: JSON.stringify({ reason: 'r', met: seed % 2 ? 'yes' : 'No' }) });
  if (schema?.properties.reason && schema.properties.score)
    return say({ content: JSON.stringify({ reason: 'r', score: seed % 2 }) });
  const reply = everyRoleModel({ schema, tools, seed });
  if (reply.toolCalls) return call(reply.toolCalls[0].name, reply.toolCalls[0].arguments);
  if (schema) return say({ content: reply });
  return say(
    { content: `${seed % 3 ? '' : '<think>Well.</think>'}Of ${seed}, we get ${seed % 2}` },
    seed % 11 ? 'stop' : 'length',
  );
}
