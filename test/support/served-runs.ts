// Runs and sweeps of one call, on a stand-in that any provider can be pointed at.
import { sendJson, standIn } from './servers.ts';
import { oneCallStudy } from './services.ts';
import { study } from './study.ts';

export const WORKER = '(entry A) (agent A (role worker) (prompt "{{ input }}"))';
const OLLAMA = {
  '/api/version': { version: '1.0.0' },
  '/api/show': {},
  '/api/tags': { models: [{ name: 'm:latest', digest: 'd' }] },
};
export const serving = (answer) =>
  standIn((request, response, count) =>
    OLLAMA[request.url] ? sendJson(response, OLLAMA[request.url]) : answer(request, response, count),
  );
export const failing = (message, status = 400, more = {}) =>
  serving(({ url }, response) =>
    sendJson(
      response,
      url === '/api/chat' ? { error: message } : { type: 'error', error: { type: 'e', message, ...more } },
      status,
    ),
  );
export const runOn = ({ host }, { model = 'openai:m', options = '', input = '?', agents = WORKER, files } = {}) =>
  study({ 'plan.sexpr': `(system (model default "${model}" (host "${host}") ${options}) ${agents})`, ...files }).run({
    input,
  });
export const sweepOn = async ({ host }, rows, flags = '', options = '') =>
  (
    await study(oneCallStudy(`"openai:m" (host "${host}") ${options}`, rows)).cli(`sweep study.sexpr --json${flags}`)
  ).json();
