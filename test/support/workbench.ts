import { request } from 'node:http';
import { onTestFinished } from 'vitest';
import { until } from './study.ts';

/** Serves a user's folder until the test ends. `ask` gives an answer's JSON, and `send` any reply as it comes. */
export async function startWorkbench(user, flags = [], options = {}) {
  const { child, printed, done } = user.start(['view', '--no-open', ...flags], options);
  const stop = () => child.kill('SIGTERM') && done;
  onTestFinished(stop);
  await until(() => printed.stdout.includes('\n') || child.exitCode !== null);
  const url = new URL(printed.stdout.trim());
  const token = url.searchParams.get('token');
  // Unlike fetch, this sends a path and the headers just as they are given.
  const send = (path, { body, ...more } = {}) =>
    new Promise((resolve, reject) => {
      request({ host: url.hostname, port: url.port, path, ...more }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      })
        .on('error', reject)
        .end(body);
    });
  const locate = (name, keys = {}) => `/${name}?${new URLSearchParams({ token, ...keys })}`;
  const ask = async (name, keys) => {
    const { status, text } = await send(locate(name, keys));
    if (status !== 200) throw new Error(`${status}: ${text}`);
    return JSON.parse(text);
  };
  return { url: url.href, origin: url.origin, token, send, locate, ask, stop };
}

/** Asks for all that a page of the newest sweep shows, again and again. The function that it gives ends that, with each failure. */
export function keepWatching({ ask }) {
  const failures = [];
  let isWanted = true;
  const watching = (async () => {
    while (isWanted) {
      try {
        const study = (await ask('studies')).find(({ kind }) => kind !== 'run');
        if (study?.state === 'damaged') throw new Error(study.reason);
        const keys = { record: study?.journal, line: 1 };
        if (study) {
          const { trials } = await ask('opening', keys);
          const { lines } = await ask('table', keys);
          failures.push(...lines.flatMap((line) => line.trials.flatMap(({ damage }) => damage ?? [])));
          await ask('transcript', { ...keys, variant: trials.variants[0] });
        }
      } catch (error) {
        failures.push(error.message);
      }
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  })();
  const stop = async () => {
    isWanted = false;
    await watching;
    return failures;
  };
  onTestFinished(stop);
  return stop;
}
