import { existsSync, readFileSync } from 'node:fs';

/** The start of a script that speaks to the endpoint. `post` gives the status and the body, and `ask` the reply's text. */
export const CLIENT = `
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env;
  const post = async (body, path = '/chat/completions', headers = { authorization: 'Bearer ' + key }) => {
    const response = await fetch(url + path, { method: 'POST', headers, body: typeof body === 'string' ? body : JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  };
  const said = (content) => [{ role: 'user', content }];
  const ask = async (content, more) => (await post({ model: 'any', messages: said(content), ...more })).body.choices?.[0].message.content;
`;

export const programPlan = (more = '', model = '"function:model.mjs"') =>
  `(system (model default ${model}) (entry Mine) (agent Mine (role program) (command "node" "agent.mjs") ${more}))`;

/** A process that has ended may wait a moment to be collected. */
export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !existsSync('/proc') || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
