import { sendJson, standIn } from './servers.ts';
import { study } from './study.ts';
import { jsonl, range } from './sweeps.ts';

/** At (price 10 20), a reply costs this. */
export const CALL_USD = 0.012;
const USAGE = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };

/**
 * A service that speaks OpenAI's API and keeps its own bill. `decide` gives a reply's text, or one of
 * `cut` (it ends before its usage), `aborted` (it is counted, and of no use), `busy` (429), `down` (500) and `bad` (400).
 */
export async function billingServer(decide = () => 'Answer: 1') {
  const service = { decide, usd: 0, replies: 0 };
  const { host, requests } = await standIn(async ({ body }, response) => {
    const text = await service.decide(body.messages.at(-1).content, body);
    if (text === 'down') return sendJson(response, { error: { message: 'The server had an error.' } }, 500);
    if (text === 'busy') return sendJson(response, { error: { message: 'Rate limit reached.' } }, 429);
    if (text === 'bad') return sendJson(response, { error: { message: 'Invalid value in this request.' } }, 400);
    service.usd = Number((service.usd + CALL_USD).toFixed(6));
    const message = { role: 'assistant', content: text };
    const choices = [{ index: 0, message, finish_reason: text === 'aborted' ? 'abort' : 'stop' }];
    const whole = JSON.stringify({ id: 'c', model: body.model, choices, usage: USAGE });
    response.writeHead(200, { 'content-type': 'application/json' });
    if (text === 'cut') return response.write(whole.slice(0, whole.indexOf('"usage"')), () => response.destroy());
    if (text !== 'aborted') service.replies += 1;
    response.end(whole);
  });
  const model = (name = 'm') => `"openai:${name}" (host "${host}/v1") (price 10 20)`;
  return Object.assign(service, { requests, model });
}

/** The files of a study of `rows` rows, whose plan asks "row N, V". */
export const billedFiles = (server, { rows = 20, grid = '', more = '', agent = '' } = {}) => ({
  'rows.jsonl': jsonl(range(rows, (n) => ({ n, answer: 1 }))),
  'row.json': '{"n": 0}',
  'plan.sexpr': `(system (params (v "a") (k 1)) (model default ${server.model()}) (entry A)
    (agent A (role worker) (prompt "row {{ input.n }}, {{ params.v }}") ${agent}))`,
  'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr") ${grid})
    (scorer correct (match number)) ${more})`,
});

export const billedStudy = (server, options) => study(billedFiles(server, options));

/**
 * A gateway whose model `smart` answers under another name. As gpt-4o, a call costs a dollar. Each reply is its own number.
 * `early` counts the requests that came before the first reply, and `most` those that were ever open at once.
 */
export async function aliasGateway({ answersAs = 'gpt-4o', delayMs = 0, usage = {}, cuts = 0, list = undefined } = {}) {
  const seen = { early: 0, open: 0, most: 0, replies: 0 };
  const server = await standIn((_, response, count) => {
    if (seen.replies === 0) seen.early += 1;
    seen.most = Math.max(seen.most, ++seen.open);
    const reply = {
      model: answersAs,
      choices: [{ message: { content: String(count) }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 400_000, completion_tokens: 0, ...usage },
    };
    setTimeout(() => {
      seen.open -= 1;
      if (count <= cuts) return response.writeHead(200).write('{"choices": [', () => response.destroy());
      seen.replies += 1;
      sendJson(response, reply);
    }, delayMs);
  }, list);
  return { ...server, seen, model: `"openai:smart" (host "${server.host}")` };
}
