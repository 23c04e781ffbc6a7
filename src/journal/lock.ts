import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { codeOf, SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { removeFolder } from '../base/folder.js';
import { SCRATCH_FOLDER } from './format.js';

const LOCK_FILE = /^lock\.\d+\.\d+\./;
const HOST = encodeURIComponent(hostname());
const OWN_NAME = `lock.${process.pid}.${startOf(process.pid) ?? 0}.${HOST}`;

/**
 * Makes this process the one writer of a journal, and gives the function that lets it go. A sweep's lock covers its trials.
 * With `takesOver`, a lock of another machine is dropped.
 */
export function lockFolder(folder: string, takesOver = false): () => void {
  const unlock = claim(folder, takesOver);
  // Private copies are their maker's, so those of a killed run go now.
  const scratch = join(folder, SCRATCH_FOLDER);
  if (existsSync(scratch)) removeFolder(scratch);
  return () => {
    try {
      if (existsSync(scratch)) removeFolder(scratch);
    } finally {
      unlock();
    }
  };
}

/** Where the process is that writes a journal, if there is one. Of another machine's, there is no telling whether it lives. */
export function findWriter(folder: string): 'here' | 'elsewhere' | undefined {
  const locks = readdirSync(folder).filter((name) => LOCK_FILE.test(name));
  if (locks.some((name) => holderOf(name).host === HOST && isAlive(name))) return 'here';
  return locks.some((name) => holderOf(name).host !== HOST) ? 'elsewhere' : undefined;
}

/** Each claimant makes a file of its own and then looks for others, so two can never both go ahead. */
function claim(folder: string, takesOver: boolean): () => void {
  const own = join(folder, OWN_NAME);
  try {
    writeFileSync(own, '', { flag: 'wx' });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? busy(folder, OWN_NAME) : fileError('write to', folder, error);
  }
  const unlock = (): void => rmSync(own, { force: true });
  for (const name of readdirSync(folder)) {
    if (name === OWN_NAME || !LOCK_FILE.test(name)) continue;
    if (holderOf(name).host === HOST ? !isAlive(name) : takesOver) rmSync(join(folder, name), { force: true });
    else {
      unlock();
      throw busy(folder, name);
    }
  }

  return unlock;
}

function holderOf(name: string): { pid: number; start: string; host: string } {
  const [, pid, start = '', ...host] = name.split('.');
  return { pid: Number(pid), start, host: host.join('.') };
}

function isAlive(name: string): boolean {
  const { pid, start } = holderOf(name);
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
  return start === '0' || startOf(pid) === start;
}

/** When a live process started, where the system tells. It tells the holder from a later process with its number. */
function startOf(pid: number): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

function busy(folder: string, name: string): SimAgentError {
  const { pid, host } = holderOf(name);
  const elsewhere = host === HOST ? '' : ` It is on ${host}: if it has ended, resume with --take-over.`;
  return new SimAgentError(
    `Another process (${pid}) is writing ${folder}. Wait for it or stop it, or use "sim-agent fork" for a new run.${elsewhere}`,
  );
}
