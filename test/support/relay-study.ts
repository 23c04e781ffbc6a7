// A study of three agents on a server. Solver is right four times in five, and the others pass its number on.

import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { sendJson, standIn } from './servers.ts';
import { chatReply } from './services.ts';
import { experiment, jsonl, ONE, range } from './sweeps.ts';

export const relayPlan = (host, options = '') => `(system
  (model default "openai:small" (host "${host}") (price 1000 2000) ${options})
  (model big "openai:big" (host "${host}") (price 5000 10000))
  (entry Planner)
  (agent Planner (role worker) (prompt "Plan {{ input.n }}") (send-to Solver))
  (agent Solver (role worker) (prompt "Solve {{ input.n }} by {{ from.Planner }}") (send-to Writer))
  (agent Writer (role worker) (prompt "Write up {{ from.Solver }}")))`;

function answer({ model, messages, seed }) {
  const prompt = messages.at(-1).content;
  const draw = seedrandom.alea(seed)();
  const [number] = /\d+/.exec(prompt) ?? [];
  if (prompt.startsWith('Rate')) return JSON.stringify({ score: Number(/Rate (\d+) .*\b\1\b/s.test(prompt)) });
  if (prompt.startsWith('Plan')) return `<think>Hm.</think>Sure! Use way ${seed.toString(36).replace(/\d/g, 'z')}.`;
  if (prompt.startsWith('Solve')) return `Let me see.\n**Answer: ${model === 'big' || draw < 0.8 ? number : 999}**`;
  return `So, all in all:\nAnswer: ${number}`;
}

/** `served` has the body of each request that was answered. */
export async function relayStudy({
  rows = 12,
  scorers = '(scorer right (match number))',
  plan = relayPlan,
  files = {},
} = {}) {
  const server = { served: [], strike: () => false };
  const { host } = await standIn(({ body }, response) => {
    if (server.strike(response, body)) return;
    server.served.push(body);
    sendJson(response, chatReply(answer(body)));
  });
  const user = experiment(
    `(dataset "rows.jsonl" (gold answer)) (model judge "openai:judge" (host "${host}") (price 1000 1000)) (limits (max_cost_usd 1000)) ${ONE} ${scorers}`,
    { 'rows.jsonl': jsonl(range(rows, (at) => ({ n: at + 10, answer: at + 10 }))), 'plan.sexpr': plan(host), ...files },
  );
  const report = await new Experiment({ file: user.path('study.sexpr'), journalDir: user.path('journal') }).run();
  const lines = [...Experiment.trials(report.journal)];
  const findTrial = (score) => `${report.journal}/${lines.find((line) => line['score.right'] === score).journal}`;
  const before = server.served.splice(0);
  return { ...user, host, server, report, lines, before, findTrial };
}

export const listPrompts = (served) => served.map(({ messages }) => messages.at(-1).content.split(' ')[0]);
export const countRepeats = (served) => served.length - new Set(served.map((body) => JSON.stringify(body))).size;
