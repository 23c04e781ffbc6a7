// Many tests write a reward of 0 when they cannot install what they need. A task is trusted only once it has been seen
// to tell its own solution from doing nothing.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fse from 'fs-extra';
import { findCacheHome } from '../../../base/cache-home.js';
import { hashJson } from '../../../base/hash.js';
import { VERSION } from '../../../base/package.js';
import { oneLine } from '../../../base/text.js';
import { SandboxError } from '../../backend.js';
import { Environment, type Surroundings } from '../environment.js';
import { hashCopies, loadSpec } from '../requests.js';
import type { EnvironmentRequest, EnvironmentSpec } from '../spec.js';
import { hashCopy } from '../staging.js';
import { readReward } from './reward.js';
import { loadTask, type Task } from './task.js';

const PASS = 1;
const SHOWN_CHARACTERS = 200;
/** Installing or removing a program changes one of these. */
const PROGRAM_FOLDERS = ['/usr/bin', '/usr/local/bin'];

/** Why a task cannot be held against an agent, if it cannot. A pass is remembered, and a failure may have been mended. */
export async function checkTask(
  request: EnvironmentRequest,
  folder: string,
  surroundings: Surroundings,
  signal: AbortSignal,
): Promise<string | undefined> {
  const source = resolve(folder, request.task ?? '');
  const [spec, task] = [loadSpec(request, folder), loadTask(source)];
  try {
    const image = await surroundings.sandbox.prepareImage(spec, signal);
    const programs = image?.digest ?? PROGRAM_FOLDERS.filter(existsSync).map((each) => statSync(each).mtimeMs);
    const made = [hashCopies(spec.copies), spec.files, spec.setup, spec.network, spec.limits, spec.workdir];
    const key = hashJson([VERSION, surroundings.sandbox.name, programs, hashCopy({ source, isWhole: true }), made]);
    const note = join(findCacheHome(), 'checked-tasks', key);
    if (existsSync(note)) return undefined;
    const problem = findWindowsScript(source) ?? (await findProblem(spec, task, surroundings, signal));
    if (problem === undefined) fse.outputFileSync(note, '');
    return problem;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof SandboxError)) throw error;
    return oneLine(error.message, 4 * SHOWN_CHARACTERS).replace(/\.$/, '');
  }
}

async function findProblem(
  spec: EnvironmentSpec,
  { solution, tests }: Task,
  surroundings: Surroundings,
  signal: AbortSignal,
): Promise<string | undefined> {
  const attempt = async (work: Task['solution']): Promise<{ reward: number | string; said: string }> => {
    const environment = await Environment.open(spec, surroundings, signal);
    try {
      if (work) await environment.put({ ...work, files: [] });
      const solved = work && (await environment.run({ ...work, timeoutS: spec.limits.timeoutS }, signal));
      const verdict = await environment.runApart(tests, signal);
      signal.throwIfAborted();
      const { output } = solved && solved.exitCode !== 0 ? solved : verdict;
      return {
        reward: readReward(verdict),
        said: oneLine(output.trim().slice(-SHOWN_CHARACTERS), 2 * SHOWN_CHARACTERS),
      };
    } finally {
      await environment.close();
    }
  };
  const solved = solution && (await attempt(solution));
  if (solved && !isPass(solved.reward)) {
    const how = typeof solved.reward === 'number' ? `it scores ${solved.reward}` : solved.reward;
    return `its own solution fails: ${how}${solved.said && ` ("${solved.said}")`}`;
  }
  const { reward } = await attempt(undefined);
  if (isPass(reward)) return 'doing nothing passes it';
  return !solved && typeof reward === 'string' ? reward : undefined;
}

function findWindowsScript(folder: string): string | undefined {
  const script = ['tests/test.sh', 'solution/solve.sh'].find(
    (path) => existsSync(join(folder, path)) && /^[^\n]*\r\n/.test(readFileSync(join(folder, path), 'latin1')),
  );
  return script && `${script} has Windows' line ends (CRLF), which a shell cannot read. Save it with LF`;
}

function isPass(reward: number | string): boolean {
  return typeof reward === 'number' && reward >= PASS;
}
