// A service that keeps its own bill, and a drawn study that spends money on it in every way.
import seedrandom from 'seedrandom';
import { expect } from 'vitest';
import { pick } from './mutations.ts';
import { CLIENT } from './programs.ts';
import { sendJson, standIn } from './servers.ts';
import { jsonl, range } from './sweeps.ts';

const PRICE = { input: 3, output: 15 };
const WORDS = 'so the sum of both parts is therefore about twelve, and nothing remains'.split(' ');

const between = (low, high, random) => low + Math.floor(random() * (high - low + 1));
const say = (words, random) => range(words, () => pick(WORDS, random)).join(' ');

/**
 * It bills every request that it begins to answer, cuts some of those replies, and turns some requests away for nothing.
 * Like a hosted service, it answers the same request differently each time, unless it `repeatsReplies`.
 * `repeats` counts the requests that it billed though it had answered them before.
 */
export async function billingServer(chance, { price = PRICE, repeatsReplies = false, answersAs = undefined } = {}) {
  const bytesPerToken = 3.3 + chance() * 1.2;
  const count = (text) => Math.ceil(text.length / bytesPerToken);
  const service = {
    billUsd: 0,
    dearestUsd: 0,
    cuts: 0,
    repeats: 0,
    cutShare: 0.05 + chance() * 0.15,
    onBill: () => {},
  };
  // Requests come in any order, so each try of each has a stream of its own.
  const [seed, tries, answered] = [chance(), new Map(), new Set()];
  const { host } = await standIn(({ body }, response) => {
    const asked = JSON.stringify(body);
    tries.set(asked, (tries.get(asked) ?? 0) + 1);
    const random = seedrandom(`${seed} ${tries.get(asked)} ${asked}`);
    if (random() < 0.02) return response.writeHead(pick([429, 503], random)).end();
    const wording = repeatsReplies ? seedrandom(asked) : random;
    const content = body.response_format ? '{"score": 1}' : `${say(between(20, 150, wording), wording)}\nAnswer: 12`;
    const usage = {
      prompt_tokens: body.messages.reduce((sum, message) => sum + count(message.content) + 7, 0),
      completion_tokens: count(content),
    };
    const costUsd = (usage.prompt_tokens * price.input + usage.completion_tokens * price.output) / 1e6;
    service.billUsd += costUsd;
    service.dearestUsd = Math.max(service.dearestUsd, costUsd);
    if (answered.has(asked)) service.repeats += 1;
    service.onBill();
    const reply = { model: answersAs, choices: [{ message: { content }, finish_reason: 'stop' }], usage };
    if (random() >= service.cutShare) {
      answered.add(asked);
      return setTimeout(() => sendJson(response, reply), random() * 10);
    }
    service.cuts += 1;
    const text = JSON.stringify(reply);
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': text.length });
    response.write(text.slice(0, between(1, text.indexOf('"usage"'), random)), () => response.destroy());
  });
  return Object.assign(service, { host });
}

/** A program that fans out, a grid whose variants share calls, and a judge. It costs about 20 cents. */
export function drawSpendingStudy(random, host, capUsd) {
  const model = `"openai:claude-sonnet-4-5" (host "${host}") (max-tokens 400) (temperature 1)`;
  return {
    'rows.jsonl': jsonl(range(6, (n) => ({ question: `${n}: ${say(between(30, 400, random), random)}`, answer: 12 }))),
    'agent.mjs': `${CLIENT}
      const question = (await process.stdin.toArray()).join('');
      const replies = await Promise.all(Array.from({ length: ${between(6, 14, random)} }, (_, n) => ask(n + question)));
      console.log(await ask(replies.slice(0, 2).join('\\n')));`,
    'program.sexpr': `(system (model default ${model}) (entry P) (agent P (role program) (command "node" "agent.mjs")))`,
    'run.sexpr': `(system (model default ${model} (retries 3)) (limits (max_cost_usd ${capUsd})) (entry P)
      (agent P (role program) (command "node" "agent.mjs") (samples 6)))`,
    'vote.sexpr': `(system (params (n 1)) (model default ${model}) (entry W)
      (agent W (role worker) (prompt "{{ input.question }}") (samples $n) (send-to V)) (agent V (role vote) (answer number)))`,
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (limits (max_cost_usd ${capUsd})) (model judge ${model})
      (variant program (plan "program.sexpr")) (variant vote (plan "vote.sexpr") (grid (n 2 4)))
      (scorer right (match number)) (scorer clear (judge judge "Rate this: {{ output }}")))`,
  };
}

/** The bill has passed the cap by one call at most, and what is reported is within a tenth of it. */
export function expectFairBill(service, capUsd, reportedUsd) {
  expect(service.billUsd, 'the bill keeps to the cap').toBeLessThanOrEqual(capUsd + service.dearestUsd);
  expect(Math.abs(reportedUsd / service.billUsd - 1), 'the report is near the bill').toBeLessThanOrEqual(0.1);
}

/** Runs a sweep to its cap, through a Ctrl-C, and then to a higher cap. `start` runs a command where the sweep is. */
export async function sweepToCaps(start, service, capUsd, random, flags = '') {
  const jobs = () => `--jobs ${pick([1, 4, 16], random)} --json`;
  const { child, done } = start(`sweep study.sexpr ${jobs()} ${flags}`.trim());
  const strikesAt = capUsd * random();
  service.onBill = () => {
    if (service.billUsd < strikesAt) return;
    service.onBill = () => {};
    child.kill('SIGINT');
  };
  await done;
  for (const cap of [capUsd, 2 * capUsd]) {
    const { json, stderr } = await start(`resume latest --limit max_cost_usd=${cap} ${jobs()}`).done;
    expect(json().status, stderr).toBe('limit');
    expectFairBill(service, cap, json().paid.costUsd);
    expect(service.billUsd, 'it does not stop far short of the cap').toBeGreaterThan(0.8 * cap);
  }
}
