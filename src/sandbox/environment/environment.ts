import { chmodSync, lstatSync, mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fse from 'fs-extra';
import { removeFolder } from '../../base/folder.js';
import { hashJson } from '../../base/hash.js';
import { oneLine } from '../../base/text.js';
import type { CommandVerdict, EnvironmentEvent, FileChange } from '../../journal/schemas/environment-event.js';
import { type CommandResult, type Mount, mountsOf, refuseArguments, SandboxError } from '../backend.js';
import { pathFor } from '../backends/view.js';
import { maskEnvFiles } from '../files/env-masks.js';
import { runOnCore } from '../processes/cores.js';
import type { Sandbox } from '../sandbox.js';
import { BubblewrapMachine } from './bubblewrap/bubblewrap-machine.js';
import { compareLayers } from './changes.js';
import { ContainerMachine } from './container-machine.js';
import { listEtcFiles } from './etc-files.js';
import type { Layer, Machine, MachineCommand, MachineSetup } from './machine.js';
import { listReplacedPrograms } from './replaced-programs.js';
import { hashCopies } from './requests.js';
import { chooseVariables, chooseWorkdir, listEntryCommands } from './settings.js';
import type { ApartCommand, EnvironmentSpec, Placed } from './spec.js';
import { hashCopy, makeFolder, replacesFolder, stageChanges, stageFiles } from './staging.js';

/** What an environment is given besides its declaration. */
export interface Surroundings {
  sandbox: Sandbox;
  scratch: string;
  /** The folders that the agents see, and those that only critics and scorers do. */
  mounted?: string[];
  apartFolders?: string[];
  /** The folders of the study, which must stay out of sight. */
  hidden: string[];
}

type Aftermath = Pick<EnvironmentEvent, 'image' | 'base' | 'changes' | 'isWhole' | 'running' | 'replaced'>;

const PATHS_PER_COMMAND = 200;
const COMMON_FOLDERS = ['/tmp', '/root', '/var/tmp', '/run'];
const TASK_FOLDERS = ['/logs/agent', '/logs/artifacts', '/logs/verifier'];

/** One trial's place of work, on any back end. */
export class Environment {
  private start: { layer: Layer; running: string[]; time: number } | undefined;

  private constructor(
    readonly machine: Machine,
    readonly setup: MachineSetup,
    /** Covers all that it was made from. */
    readonly base: string,
  ) {}

  /** Throws a `SandboxError` if it cannot be set up. */
  static async open(spec: EnvironmentSpec, given: Surroundings, signal: AbortSignal): Promise<Environment> {
    const { sandbox, scratch, mounted = [], apartFolders = [], hidden } = given;
    const image = await sandbox.prepareImage(spec, signal);
    const entry = listEntryCommands(spec, image);
    const from = spec.dockerfile ? hashCopy({ source: dirname(spec.dockerfile), isWhole: true }) : image?.digest;
    const base = hashJson([from, hashCopies(spec.copies), spec.files, spec.setup]);
    fse.ensureDirSync(scratch);
    const inbox = mkdtempSync(join(scratch, 'environment-'));
    const setup: MachineSetup = {
      image,
      workdir: chooseWorkdir(spec, image),
      variables: chooseVariables(spec, image),
      network: spec.network,
      limits: spec.limits,
      mounts: listMounts(mounted, inbox),
      apartFolders: listMounts(apartFolders, inbox).map(({ source }) => source),
      hidden,
      inbox,
    };
    let machine: Machine | undefined;
    try {
      machine = await (sandbox.engine ? ContainerMachine.start(setup, sandbox.engine) : BubblewrapMachine.start(setup));
      const environment = new Environment(machine, setup, base);
      const files = [...(sandbox.engine ? [] : listEtcFiles(setup)), ...spec.files];
      await environment.put({ ...spec, files }, [
        setup.workdir,
        ...COMMON_FOLDERS,
        ...(spec.isTask ? TASK_FOLDERS : []),
      ]);
      for (const argv of [...entry, ...spec.setup]) await environment.runSetup(argv, signal);
      environment.start = { time: Date.now(), layer: await machine.takeLayer(), running: await machine.listRunning() };
      return environment;
    } catch (error) {
      await machine?.close();
      removeFolder(inbox);
      throw error;
    }
  }

  /** `onTime` is told how long it ran, without its wait for a core. */
  run(command: MachineCommand, signal: AbortSignal, onTime?: (ms: number) => void): Promise<CommandResult> {
    const timed = (): Promise<CommandResult> => {
      const began = performance.now();
      return this.machine.run(command, signal).finally(() => onTime?.(performance.now() - began));
    };
    return refuseArguments(command.argv) ?? runOnCore(timed, command.timeoutS, signal);
  }

  /** Only a command's own mounts are on its PATH. An agent's Python must not be the one that runs the tests. */
  makePath(mounted: string[], rest = this.setup.variables.PATH): string {
    return pathFor(mountsOf(mounted), rest);
  }

  /** Whether its image, or this machine, has a program on PATH. */
  hadProgram(name: string): boolean {
    const { image, variables } = this.setup;
    const folders = variables.PATH?.split(':') ?? [];
    return folders.some((folder) => lstatSync(join(image?.folder ?? '/', folder, name), { throwIfNoEntry: false }));
  }

  /** With `leavesNoTrace`, it works on copies of the folders that commands usually write to. */
  runApart(command: ApartCommand, signal: AbortSignal, leavesNoTrace = false): Promise<CommandVerdict> {
    const { workdir, inbox } = this.setup;
    const { emptied = [], mounted, read = [], timeoutS } = command;
    const PATH = this.makePath(mounted, command.variables?.PATH);
    const run = (): Promise<CommandVerdict> =>
      this.withStaged((staged) => {
        for (const folder of [...emptied, ...(leavesNoTrace ? [workdir, '/tmp'] : [])])
          makeFolder(staged, folder.slice(1));
        // A file that the agents put among a scorer's, like conftest.py, could pass its tests.
        const folders = stageFiles(staged, workdir, command).filter((folder) => replacesFolder(folder, workdir));
        const own = { staged, replaced: [...emptied, ...folders], mounts: listMounts(mounted, inbox), read };
        return this.machine.runApart({ ...command, variables: { ...command.variables, PATH } }, own, signal);
      });
    return refuseArguments(command.argv) ?? runOnCore(run, timeoutS, signal);
  }

  put(placed: Placed, folders: string[] = []): Promise<void> {
    return this.withStaged((staged) => {
      for (const folder of folders) makeFolder(staged, folder.slice(1));
      stageFiles(staged, this.setup.workdir, placed);
      return this.machine.put(staged);
    });
  }

  async takeAftermath(): Promise<Aftermath> {
    const { machine, setup, base } = this;
    const { layer, running, time } = this.start as NonNullable<Environment['start']>;
    const { changes, isWhole } = compareLayers(layer, await machine.takeLayer(), setup, time);
    return {
      image: setup.image?.digest ?? null,
      base,
      running: [...new Set([...running, ...(await machine.listRunning())])].sort(),
      changes,
      isWhole,
      replaced: listReplacedPrograms(changes, setup),
    };
  }

  /** Makes again the changes that the agents made. */
  async restore(changes: FileChange[], signal: AbortSignal): Promise<void> {
    const inBatches = async (start: string[], some: FileChange[]): Promise<void> => {
      for (let at = 0; at < some.length; at += PATHS_PER_COMMAND)
        await this.runSetup(
          [...start, '--', ...some.slice(at, at + PATHS_PER_COMMAND).map(({ path }) => path)],
          signal,
        );
    };
    const isReplaced = ({ before, after }: FileChange): boolean =>
      before !== null && (!after || before.folder !== after.folder);
    await inBatches(['rm', '-rf'], changes.filter(isReplaced));
    await this.withStaged((staged) => {
      stageChanges(staged, changes);
      return this.machine.put(staged);
    });
    // Staging leaves out a folder's mode, and any right that would be a risk on this machine.
    const folders = changes.filter(({ after }) => after?.folder || (after?.mode ?? 0) > 0o777);
    for (const mode of new Set(folders.map(({ after }) => after?.mode ?? 0o755)))
      await inBatches(
        ['chmod', mode.toString(8)],
        folders.filter(({ after }) => after?.mode === mode),
      );
  }

  async close(): Promise<void> {
    await this.machine.close();
    removeFolder(this.setup.inbox);
  }

  private async runSetup(argv: string[], signal: AbortSignal): Promise<void> {
    const { exitCode, output } = await this.run({ argv, timeoutS: this.setup.limits.timeoutS }, signal);
    if (exitCode === 0) return;
    const hint = this.setup.network ? '' : ' If it needs the network, add (network true).';
    throw new SandboxError(
      `The setup "${oneLine(argv.join(' '), 100)}" failed. Mend it.${hint} It said:\n${output.trim().slice(-600)}`,
    );
  }

  private async withStaged<Value>(work: (staged: string) => Promise<Value>): Promise<Value> {
    const staged = mkdtempSync(join(this.setup.inbox, 'files-'));
    chmodSync(staged, 0o755);
    try {
      return await work(staged);
    } finally {
      removeFolder(staged);
    }
  }
}

function listMounts(folders: string[], inbox: string): Mount[] {
  return maskEnvFiles(mountsOf([...new Set(folders)]), inbox);
}
