import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import fse from 'fs-extra';
import { removeFolder } from '../../base/folder.js';
import { hashJson } from '../../base/hash.js';
import { isScript } from '../../base/modules.js';
import type { Launch } from '../backend.js';
import { walkWithoutRecords } from '../files/folder-listing.js';
import { type ProgramFiles, placeUnder } from './program-files.js';

/** What a copy's path is called in all that is recorded or sent to a model. Its real one differs for each trial. */
const ALIAS = '/sim-agent-trial';

/** Where a run's programs and MCP commands work: the plan's own folder, or a trial's copy of it. */
export interface Workplace {
  /** The names of what a program will not find there. */
  leftOut: string[];
  /** How to start a process of this folder. */
  enter(command: { argv: string[]; folder: string }, env: NodeJS.ProcessEnv): Launch;
  /** For what comes out of a process. */
  conceal<Value>(value: Value): Value;
  /** For what goes into one. */
  reveal<Value>(value: Value): Value;
  /** Gives a function that undoes all that is written from now on, and says whether it could. */
  mark(): () => boolean;
  /** Throws a `Stop` if a process has written to a file that other trials share. */
  check(): void;
  close(): Promise<void>;
}

export const PLAN_FOLDER: Workplace = {
  leftOut: [],
  enter: ({ argv, folder }, env) => ({ argv, cwd: folder, env }),
  conceal: (value) => value,
  reveal: (value) => value,
  mark: () => () => false,
  check: () => {},
  close: async () => {},
};

/** One trial's copy. It lies in the trial's scratch folder, and goes with that. */
export class PrivateCopy implements Workplace {
  readonly leftOut: string[];
  private readonly root: string;
  private readonly home: string;
  private isUsed = false;

  constructor(
    private readonly files: ProgramFiles,
    scratch: string,
  ) {
    fse.ensureDirSync(scratch);
    this.root = join(realpathSync(scratch), 'copy');
    this.home = placeUnder(this.root, files.home);
    this.leftOut = files.leftOut;
    this.layOut();
  }

  enter({ argv, folder }: { argv: string[]; folder: string }, env: NodeJS.ProcessEnv): Launch {
    const { files, root } = this;
    this.check();
    this.isUsed = true;
    const cwd = placeUnder(root, folder);
    const pythonPath = [
      ...files.editablePaths.map((path) => placeUnder(root, path)),
      ...(env.PYTHONPATH ? [env.PYTHONPATH] : []),
    ];
    return {
      argv: argv.map((word) => (isScript(word) && files.hasCopyOf(word) ? placeUnder(root, word) : word)),
      cwd,
      env: {
        ...env,
        PWD: cwd,
        // git would find the user's repository above the copy, and uv would point the shared environment at the copy.
        GIT_CEILING_DIRECTORIES: root,
        ...(existsSync(join(cwd, '.venv')) && { UV_NO_SYNC: '1' }),
        ...(pythonPath.length > 0 && { PYTHONPATH: pythonPath.join(delimiter) }),
      },
    };
  }

  conceal<Value>(value: Value): Value {
    return replaceInTexts(replaceInTexts(value, this.home, ALIAS), this.root, `${ALIAS}-root`);
  }

  reveal<Value>(value: Value): Value {
    return replaceInTexts(replaceInTexts(value, `${ALIAS}-root`, this.root), ALIAS, this.home);
  }

  mark(): () => boolean {
    if (this.isUsed) {
      const before = this.stamp();
      return () => this.stamp() === before;
    }
    return () => {
      this.layOut();
      return true;
    };
  }

  check(): void {
    this.files.checkLargeFiles();
  }

  async close(): Promise<void> {}

  private layOut(): void {
    removeFolder(this.root);
    this.files.layOut(this.root);
  }

  private stamp(): string {
    const paths = [...walkWithoutRecords(this.root, (path) => !path.endsWith('__pycache__'))];
    return hashJson(paths.map((path) => [path, lstatSync(join(this.root, path)).mtimeMs]));
  }
}

function replaceInTexts<Value>(value: Value, from: string, to: string): Value {
  const [json, old, escaped] = [
    JSON.stringify(value),
    JSON.stringify(from).slice(1, -1),
    JSON.stringify(to).slice(1, -1),
  ];
  return json.includes(old) ? JSON.parse(json.replaceAll(old, () => escaped)) : value;
}
