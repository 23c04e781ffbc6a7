import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { EVERY_ROLE_FILES, everyRoleModel, everyRolePlan } from '../support/every-role.ts';
import { pick } from '../support/mutations.ts';
import { SEEDS } from '../support/seeds.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { study } from '../support/study.ts';

const SEEDS_PER_PLAN = 20;

const wholeEvents = (journal) =>
  readFileSync(join(journal, 'events.jsonl'), 'utf8')
    .split('\n')
    .filter((line) => /"hash":"\w{64}"}$/.test(line))
    .map((line) => JSON.parse(line));
const seedsPaidIn = (events) =>
  events.filter(({ type, kind }) => type === 'outcome' && kind === 'model').map(({ request }) => request.seed);
const essence = ({ status, reason, output, taints, activations, details, state, digest, usage }) => ({
  status,
  reason,
  output,
  taints,
  activations,
  details,
  state,
  digest,
  calls: usage.calls,
});

/** A refusal is a reply, so it depends on the request alone. */
const refusingModel = (request) => (request.seed % 97 === 0 ? { refusal: 'I cannot.' } : everyRoleModel(request));
const ENDINGS = [null, 'invalid_reply', 'refused'];

/** One stretch of a run, with replies out of order, and one fault. A kill leaves some first part of the journal. */
async function stretch(begin, fault, paid, random) {
  const [control, answered, strikesAt] = [new AbortController(), [], Math.floor(random() * 25)];
  let asked = 0;
  const model = async (request) => {
    const strikes = asked++ === strikesAt;
    answered.push(request.seed);
    for (let turns = Math.floor(random() * 3); turns > 0; turns--) await setImmediate();
    if (strikes && fault === 'error') throw new Error('503');
    if (strikes && fault === 'interrupt') control.abort();
    return refusingModel(request);
  };
  const result = await begin({ model, signal: control.signal, jobs: pick([1, 2, 8], random) });
  expect(
    answered.filter((seed) => paid.has(seed)),
    'nothing is paid twice',
  ).toEqual([]);
  if (fault === 'kill' || fault === 'tear') {
    const bytes = readFileSync(join(result.journal, 'events.jsonl'));
    const first = bytes.indexOf(10) + 1;
    const cut = first + Math.floor(random() * (bytes.length - first));
    truncateSync(join(result.journal, 'events.jsonl'), fault === 'kill' ? bytes.lastIndexOf(10, cut - 1) + 1 : cut);
  }
  return result;
}

test.each(Array.from({ length: SEEDS / SEEDS_PER_PLAN }, (_, at) => at))(
  'plan %i of all the roles keeps the four promises through faults',
  async (number) => {
    const { plan, targets } = everyRolePlan(seedrandom(`plan ${number}`));
    const folder = study({ ...EVERY_ROLE_FILES, 'plan.sexpr': plan });
    const { bound } = (await folder.cli('check plan.sexpr --model test --json')).json();
    for (let seed = number * SEEDS_PER_PLAN; seed < (number + 1) * SEEDS_PER_PLAN; seed++) {
      const random = seedrandom(`faults ${seed}`);
      const given = { seed, input: 'text', transcripts: false };
      const unbroken = await folder.run({ ...given, model: refusingModel });
      expect(ENDINGS, unbroken.error).toContain(unbroken.reason);

      let result;
      for (const fault of [1, 2, 3].map(() => pick(['kill', 'tear', 'error', 'interrupt'], random)).concat('none')) {
        const journal = result?.journal;
        const paid = new Set(journal ? seedsPaidIn(wholeEvents(journal)) : []);
        result = await stretch(
          (options) => (journal ? SimAgent.resume(journal, options) : folder.run({ ...given, ...options })),
          fault,
          paid,
          random,
        );
        const replayed = await SimAgent.replay(result.journal);
        if (!['kill', 'tear'].includes(fault))
          expect(essence(replayed), `seed ${seed} replays`).toEqual(essence(result));
      }
      expect(essence(result), `seed ${seed} ends as an unbroken run`).toEqual(essence(unbroken));

      const events = wholeEvents(result.journal);
      expect(seedsPaidIn(events).length, `seed ${seed} is bounded`).toBeLessThanOrEqual(bound.calls);
      expect(result.activations.length).toBeLessThanOrEqual(bound.activations);
      const undeclared = events.filter(
        ({ type, agent, from }) =>
          type === 'retry' || (type === 'activation' && from !== null && !targets[from].includes(agent)),
      );
      expect(undeclared, `seed ${seed} is declared`).toEqual([]);
      rmSync(folder.path('journal'), { recursive: true });
    }
  },
);

function asChat({ messages, response_format: format, tools = [], seed }) {
  const reply = refusingModel({ messages, schema: format?.json_schema.schema ?? null, tools, seed });
  const { text = '', refusal, toolCalls = [] } = typeof reply === 'string' ? { text: reply } : reply;
  const tool_calls = toolCalls.map((call) => ({
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  }));
  return chatReply('', { choices: [{ message: { content: text, refusal, tool_calls }, finish_reason: 'stop' }] });
}

// Rate limits need a server and signals a process, so each plan has only one seed of these.
test.each(Array.from({ length: SEEDS / SEEDS_PER_PLAN }, (_, at) => at))(
  'plan %i pays for nothing twice through rate limits and signals, as counted at the server',
  async (seed) => {
    const random = seedrandom(`server ${seed}`);
    const folder = study({ ...EVERY_ROLE_FILES, 'plan.sexpr': everyRolePlan(seedrandom(`plan ${seed}`)).plan });
    let [served, strike] = [[], () => false];
    const { host } = await standIn(({ body }, response) => {
      if (strike(response)) return;
      served.push(body.seed);
      setTimeout(() => sendJson(response, asChat(body)), random() * 3);
    });
    const start = (args) => folder.start(`${args} --json`, { env: { OPENAI_BASE_URL: host } });
    const run = `plan.sexpr --model openai:m --input text --no-transcripts --seed ${seed}`;
    const unbroken = (await start(run).done).json();
    expect(ENDINGS, unbroken.error).toContain(unbroken.reason);

    served = [];
    let result;
    for (const signal of [pick(['SIGINT', 'SIGTERM', 'SIGHUP'], random), undefined]) {
      const { child, done } = start(`${result ? 'resume latest' : run} --jobs ${pick([1, 2, 8], random)}`);
      const [limitAt, signalAt] = [Math.floor(random() * 10), Math.floor(random() * 15)];
      let asked = -1;
      strike = (response) => {
        if (++asked === signalAt && signal) child.kill(signal);
        return asked === limitAt && response.writeHead(pick([429, 503, 529], random)).end();
      };
      result = (await done).json();
    }
    expect(essence(result)).toEqual(essence(unbroken));
    expect(new Set(served).size, 'nothing is paid twice').toBe(served.length);
    expect((await SimAgent.replay(folder.path(result.journal))).digest).toBe(unbroken.digest);
  },
);
