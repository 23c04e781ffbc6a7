import { existsSync, mkdtempSync, rmdirSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import { fileError, MEGABYTE } from '../base/files.js';
import { removeFolder } from '../base/folder.js';
import { clip } from '../base/text.js';
import { DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { keyOf, redactApiKeys } from '../models/hosts/keys.js';
import { adapterOf, type Model, modelOf, placeOfModel } from '../models/model.js';
import { PROVIDERS } from '../models/providers/providers.js';
import type { Needs } from '../plan/plan.js';
import { connect, loadQueuePackages } from '../queue/connection.js';
import { loadHook } from '../runs/needs.js';
import type { RunOptions } from '../runs/options.js';
import { Environment } from '../sandbox/environment/environment.js';
import { DEFAULT_ENVIRONMENT_LIMITS } from '../sandbox/environment/spec.js';
import { Sandbox } from '../sandbox/sandbox.js';
import { listModels, listNeeds } from '../study/study.js';
import { type CheckOptions, checkFile } from './check.js';

export type DoctorOptions = Pick<
  RunOptions,
  'plan' | 'source' | 'params' | 'model' | 'sandbox' | 'image' | 'journalDir' | 'cache'
> &
  Pick<CheckOptions, 'allowHosts'> & { queue?: string };

/** `absent` is for a thing that is missing, but that nothing has asked for. The detail of a failure has its cure. */
export type DoctorCheck = { name: string; status: 'ok' | 'failed' | 'absent'; detail: string };
export type DoctorReport = { ok: boolean; checks: DoctorCheck[] };

/** `examine` says what it found, or throws an error with the cure. */
type Item = { name: string; isOptional?: boolean; examine(): Promise<string> | string };

const SERVER_TIMEOUT_MS = 15_000;
const LEAST_FREE_MEGABYTES = 100;

export async function doctor(options: DoctorOptions): Promise<DoctorReport> {
  const { plan, source, queue, journalDir = DEFAULT_JOURNAL_DIR, cache } = options;
  const items = [
    ...((plan ?? source) === undefined ? machineItems(options) : await planItems(options)),
    ...(queue === undefined ? [] : [{ name: 'queue', examine: () => examineQueue(queue) }]),
    ...[journalDir, cache ?? []].flat().map((folder) => ({ name: `folder ${folder}`, examine: () => roomIn(folder) })),
  ];
  const found = await Promise.all(items.map(checkOf));
  // Several agents often need the same thing.
  const checks = [...new Map(found.map((check) => [JSON.stringify(check), check])).values()];
  return { ok: checks.every(({ status }) => status !== 'failed'), checks };
}

async function checkOf({ name, isOptional, examine }: Item): Promise<DoctorCheck> {
  try {
    return { name, status: 'ok', detail: await examine() };
  } catch (error) {
    return { name, status: isOptional ? 'absent' : 'failed', detail: messageOf(error) };
  }
}

async function planItems(options: DoctorOptions): Promise<Item[]> {
  const { models, needs } = await checkRequirements(options);
  const modules = [...needs.flatMap(({ hooks }) => hooks), ...models.flatMap(({ module }) => module ?? [])];
  const items: Item[] = [
    ...models
      .filter(({ module }) => !module)
      .map((model) => ({ name: `model ${placeOfModel(model)}`, examine: () => examineModel(model) })),
    ...modules.map((module) => ({
      name: `module ${module.path}`,
      examine: () => loadHook(module).then(() => 'it loads'),
    })),
  ];
  if (!needs.some(({ sandbox }) => sandbox)) return items;
  const sandbox = new Sandbox(options);
  const works = await sandbox.origin([]).then(
    () => true,
    () => false,
  );
  const programs = (works ? needs : [])
    .flatMap((each) => each.programs)
    .map(({ name, mounted }) => ({
      name: `program ${name}`,
      examine: () => sandbox.find(name, mounted).then(() => 'the sandbox has it'),
    }));
  const hasEnvironment = needs.some(({ commands }) => commands.some(({ kind }) => kind === 'environment'));
  const environment =
    works && hasEnvironment ? [{ name: 'environment', examine: () => examineEnvironment(sandbox) }] : [];
  return [...items, sandboxItem(sandbox), ...environment, ...programs];
}

async function checkRequirements(options: DoctorOptions): Promise<{ models: Model[]; needs: Needs[] }> {
  const { plan, study } = await checkFile({ ...options, runHooks: true });
  if (!study) return { models: plan?.models ?? [], needs: plan ? [plan.needs] : [] };
  return { models: [...listModels(study), ...study.scope.models.used.keys()], needs: listNeeds(study) };
}

/** No hosted service is contacted unless a plan names it. */
function machineItems(options: DoctorOptions): Item[] {
  const providers = PROVIDERS.filter(({ server, serviceFor }) => server && !serviceFor).map((provider) => ({
    name: provider.name,
    async examine() {
      const model = modelOf(provider);
      const names = await (await adapterOf(model)).list?.(model, AbortSignal.timeout(SERVER_TIMEOUT_MS));
      if (names) return `it has ${clip(names.join(', '), 400) || 'no models yet'}`;
      const variable = provider.server?.keyVariable;
      if (keyOf(model) === undefined)
        throw new Error(`${variable} is not set. Set it to the API key, here or in .env.`);
      return `${variable} is set`;
    },
  }));
  const packages = { name: 'packages for a queue', examine: () => loadQueuePackages().then(() => 'they load') };
  return [...providers, sandboxItem(new Sandbox(options)), packages].map((item) => ({ ...item, isOptional: true }));
}

function sandboxItem(sandbox: Sandbox): Item {
  const found = sandbox.name === 'none' ? 'commands run with no isolation' : `${sandbox.name} works`;
  return { name: 'sandbox', examine: () => sandbox.origin([]).then(() => found) };
}

async function examineModel(model: Model): Promise<string> {
  const [adapter, signal] = [await adapterOf(model), AbortSignal.timeout(SERVER_TIMEOUT_MS)];
  try {
    if (adapter.examine) return await adapter.examine(model, signal);
    const identity = await adapter.identify?.(model, signal);
    return identity ? (identity.warning ?? 'its server has it') : 'it needs no server';
  } catch (error) {
    throw new Error(redactApiKeys(messageOf(error), [model]));
  }
}

async function examineEnvironment(sandbox: Sandbox): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), 'sim-agent-'));
  const spec = { copies: [], files: [], setup: [['true']], network: false, limits: DEFAULT_ENVIRONMENT_LIMITS };
  try {
    await (
      await Environment.open(spec, { sandbox, scratch, hidden: [] }, AbortSignal.timeout(SERVER_TIMEOUT_MS))
    ).close();
    return 'an empty one starts. A sweep fetches its images and checks its tasks before any call';
  } finally {
    removeFolder(scratch);
  }
}

async function examineQueue(address: string): Promise<string> {
  const notices: string[] = [];
  const { url, close } = await connect(address, (notice) => notices.push(notice));
  close();
  return [`Redis at ${url} answers.`, ...notices].join(' ');
}

/** The folder itself is not made, so this tries the nearest one above it that is there. */
function roomIn(folder: string): string {
  let nearest = resolve(folder);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    rmdirSync(mkdtempSync(join(nearest, '.sim-agent-')));
  } catch (error) {
    throw fileError('write to', folder, error);
  }
  const { bavail, bsize } = statfsSync(nearest);
  const megabytes = Math.floor((bavail * bsize) / MEGABYTE);
  if (megabytes >= LEAST_FREE_MEGABYTES) return `it can be written, and ${(megabytes / 1024).toFixed(1)} GB are free`;
  throw new Error(`Its disk has only ${megabytes} MB free. Free some space, or choose another folder.`);
}
