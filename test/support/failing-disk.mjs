// For `node --import`. It ends the process within one of its writes, and checks that no reply is acted on before it is synced.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

/** The KILL_AT-th change to a file whose name matches KILL_IN is the last. */
const pattern = new RegExp(process.env.KILL_IN ?? '$^');
let changesLeft = Number(process.env.KILL_AT);
const names = new Map();
/** For each file, the journals that have a server's reply in it which no sync has covered. */
const unsynced = new Map();

const { openSync, fdatasync } = fs;
fs.openSync = (file, ...rest) => {
  const descriptor = openSync(file, ...rest);
  names.set(descriptor, String(file));
  return descriptor;
};

fs.fdatasync = (descriptor, done) => {
  const [name, covered] = [names.get(descriptor), [...(unsynced.get(names.get(descriptor)) ?? [])]];
  // A slow disk gives a run that does not wait the time to go on.
  setTimeout(
    () =>
      fdatasync(descriptor, (error) => {
        for (const reply of covered) unsynced.get(name)?.delete(reply);
        done(error);
      }),
    2,
  );
};

function checkSynced(name, text) {
  if (!unsynced.has(name)) unsynced.set(name, new Set());
  const waiting = unsynced.get(name);
  for (const event of text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    if (event.type === 'outcome' && event.origin && !event.reused) waiting.add({ trial: event.trial, key: event.key });
    const acts = ['route', 'action', 'trial'].includes(event.type);
    const early = acts && [...waiting].find(({ trial }) => trial === event.trial);
    if (early) process.stderr.write(`NOT SYNCED: ${early.key}\n`);
  }
}

for (const method of ['writeFileSync', 'appendFileSync', 'renameSync', 'rmSync']) {
  const original = fs[method];
  fs[method] = (file, data, ...rest) => {
    const name = names.get(file) ?? String(file);
    if (typeof file === 'number' && name.endsWith('.jsonl') && method === 'writeFileSync') checkSynced(name, data);
    if (pattern.test(`${method} ${name}`) && --changesLeft === 0) {
      if (method.endsWith('FileSync')) original(file, data.slice(0, data.length >> 1), ...rest);
      process.kill(process.pid, 'SIGKILL');
    }
    return original(file, data, ...rest);
  };
}
syncBuiltinESMExports();
