// What the endpoint adds to a call: a program's against a worker's, which is journalled and synced to disk alike.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SimAgent } from '../dist/index.js';
import { report, sideBySide, timeMs } from './measure.mjs';

const CALLS = 1000;
const AGENT = `
  const headers = { authorization: 'Bearer ' + process.env.OPENAI_API_KEY };
  const start = performance.now();
  for (let call = 0; call < ${CALLS}; call++) {
    const body = JSON.stringify({ messages: [{ role: 'user', content: 'word '.repeat(200) + call }] });
    await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', headers, body })).json();
  }
  console.log((performance.now() - start) / ${CALLS});`;

export default async function measure() {
  const reply = JSON.stringify({
    choices: [{ message: { content: 'ok' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 200, completion_tokens: 1 },
  });
  const server = createServer((request, response) =>
    request.resume().on('end', () => response.setHeader('content-type', 'application/json').end(reply)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `http://127.0.0.1:${server.address().port}/v1`;
  const agentIn = (dir) => {
    writeFileSync(join(dir, 'agent.mjs'), AGENT);
    return join(dir, 'agent.mjs');
  };
  const { direct, worker, through } = await sideBySide(3, {
    direct: async (dir) =>
      Number((await promisify(execFile)(process.execPath, [agentIn(dir)], { env: { OPENAI_BASE_URL: host } })).stdout),
    async worker(dir) {
      const source = `(system (model default "openai:m" (host "${host}")) (entry W)
        (agent W (role worker) (samples ${CALLS}) (prompt "${'word '.repeat(200)}")))`;
      return (await timeMs(() => new SimAgent({ source, journalDir: dir }).run())) / CALLS;
    },
    async through(dir) {
      const source = `(system (model default "openai:m" (host "${host}")) (entry P)
        (agent P (role program) (command "${process.execPath}" "${agentIn(dir)}") (limits (max_program_calls ${CALLS}))))`;
      return Number((await new SimAgent({ source, journalDir: dir }).run()).output ?? Number.NaN);
    },
  });
  server.close();
  const detail = `a program's ${through.toFixed(2)}, a worker's ${worker.toFixed(2)}, and ${direct.toFixed(2)} without sim-agent`;
  report('milliseconds added to a call', through - worker, { atMost: 5 }, detail);
}
