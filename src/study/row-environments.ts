// Each row's environments, checked before any call. For a sweep, their images are fetched and their tasks are tried.

import { dirname, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { findStats } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { tell } from '../base/listener.js';
import { isInside } from '../base/paths.js';
import { Stop } from '../base/stop.js';
import { clip, plural } from '../base/text.js';
import type { MountedRequest } from '../effects/services.js';
import type { Stamps } from '../journal/schemas/event-fields.js';
import type { BadTask } from '../journal/schemas/sweep-events.js';
import type { Needs } from '../plan/plan.js';
import { type Row, scorerInputOf } from '../records/rows/row.js';
import { SandboxError } from '../sandbox/backend.js';
import { checkTask } from '../sandbox/environment/harbor/check-task.js';
import { loadTask } from '../sandbox/environment/harbor/task.js';
import { loadSpec } from '../sandbox/environment/requests.js';
import { chooseWorkdir } from '../sandbox/environment/settings.js';
import { listSources } from '../sandbox/environment/spec.js';
import { explainMissingScript, hashCopy } from '../sandbox/environment/staging.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { portablePath } from '../syntax/sources.js';
import type { Study } from './study.js';
import { listDataFiles } from './study-stamps.js';

/** What a sweep gives for this, and what it is given back. */
export interface Preparation {
  /** On a queue there is none, unless the scorers need one. */
  sandbox: Sandbox | undefined;
  scratch: string;
  signal?: AbortSignal;
  onPrepare?: (what: string) => void;
  stamps: Required<Pick<Stamps, 'copies' | 'images'>>;
  badTasks: BadTask[];
}

/** Gives the rows that can be run. With a `preparation`, that leaves out the tasks that fail their check. */
export async function* checkEnvironments(
  study: Study,
  rows: AsyncIterable<Row>,
  preparation?: Preparation,
): AsyncGenerator<Row> {
  const base = study.sources.folder;
  const data = (await listDataFiles(study)).map((path) => resolve(base, path));
  const checked: { row: Row; environments: MountedRequest[]; sources: string[] }[] = [];
  const unsupported: string[] = [];
  for await (const row of rows) {
    try {
      const environments = listEnvironments(study, row);
      const ofScorers = listScorersSources(study, row);
      for (const placed of environments) refuseExposure(placed, data, ofScorers, base);
      const sources = listRowSources(study, row);
      const missing = sources.find((source) => !findStats(source));
      if (missing)
        throw new SimAgentError(
          `there is no ${portablePath(base, missing)}. Check the path, which is relative to the file that names it.`,
        );
      for (const { request, folder } of environments) {
        const spec = loadSpec(request, folder);
        // An image's working folder is known only once that is fetched.
        if (!spec.image && !spec.dockerfile) requireScripts(study, row, chooseWorkdir(spec, undefined));
      }
      unsupported.push(...findUnsupported(study, row, environments[0]));
      checked.push({ row, environments, sources });
    } catch (error) {
      throw nameRow(error, study, row);
    }
  }
  if (unsupported.length > 0)
    throw new SimAgentError(
      `An environment cannot meet the needs of ${plural(unsupported.length, 'task')}. Leave each out, as in (tasks "${study.dataset.name}" (without NAME…)).\n${unsupported.join('\n')}`,
    );
  let kept = 0;
  for (const { row, environments, sources } of checked) {
    const problem =
      preparation &&
      (await prepare(study, row, environments, sources, preparation).catch((error: unknown) =>
        Promise.reject(nameRow(error, study, row)),
      ));
    if (problem) {
      preparation.badTasks.push({ id: String(row.id), problem });
      continue;
    }
    kept += 1;
    yield row;
  }
  if (kept > 0 || !preparation) return;
  const lines = preparation.badTasks.slice(0, 10).map(({ id, problem }) => `  ${id}: ${problem}`);
  throw new SimAgentError(
    `No task passes its check, so there is none to run. Mend what is named below. Only with (environment (network true)) can a task install anything.\n${lines.join('\n')}`,
  );
}

/** Gives the problem of a task that fails its check. */
async function prepare(
  study: Study,
  row: Row,
  environments: MountedRequest[],
  sources: string[],
  { sandbox, scratch, stamps, onPrepare, signal = new AbortController().signal }: Preparation,
): Promise<string | undefined> {
  for (const { request, folder } of sandbox ? environments : []) {
    const spec = loadSpec(request, folder);
    if (request.task) {
      tell(onPrepare, `checking the task ${request.task}`);
      const problem = await checkTask(request, folder, { sandbox: sandbox as Sandbox, scratch, hidden: [] }, signal);
      if (problem) return problem;
    } else if (request.image ?? request.dockerfile) tell(onPrepare, `preparing ${request.image ?? request.dockerfile}`);
    const image = await sandbox?.prepareImage(spec, signal);
    if (image && spec.image) stamps.images[spec.image] = image.digest;
    if (image) requireScripts(study, row, chooseWorkdir(spec, image));
  }
  for (const source of sources)
    stamps.copies[portablePath(study.sources.folder, source) || '.'] ??= hashCopy({ source, isWhole: true });
  return undefined;
}

/** The whole paths of what a row's environments, scorers and critics copy. */
export function listRowSources(study: Study, row: Row): string[] {
  return [
    ...listScorersSources(study, row),
    ...askCritics(study, row, ({ apartCopies }) => apartCopies)
      .flat()
      .filter(findStats),
    ...listEnvironments(study, row).flatMap(listWholeSources),
  ];
}

function requireScripts(study: Study, row: Row, workdir: string): void {
  const listChecks = ({ apartScripts }: Needs): ((context: JsonObject) => string | undefined)[] =>
    apartScripts.map(({ owner, find }) => (context) => {
      const script = find(context);
      const problem = script?.copies.every(({ source }) => findStats(source)) && explainMissingScript(script, workdir);
      return problem ? `the command of ${owner} ${problem}` : undefined;
    });
  const ofScorers = listChecks(study.scorers.needs).map((check) => check(describeRow(row)));
  const problem = [...ofScorers, ...askCritics(study, row, listChecks)].find(Boolean);
  if (problem) throw new SimAgentError(problem);
}

function describeRow(row: Row): JsonObject {
  return { input: scorerInputOf(row, []), gold: row.gold };
}

/** Each once, however many variants have it. */
function listEnvironments({ variants }: Study, { input }: Row): MountedRequest[] {
  const byText = new Map<string, MountedRequest>();
  for (const { environment, needs } of variants.map(({ compiled }) => compiled.plan)) {
    if (!environment) continue;
    const { folder, text } = environment;
    const placed = byText.get(folder + text) ?? { request: environment.describe(input), folder, mounted: [] };
    placed.mounted.push(...needs.environmentMounts);
    byText.set(folder + text, placed);
  }
  return [...byText.values()];
}

function listWholeSources({ request, folder }: MountedRequest): string[] {
  return listSources(request).map((path) => resolve(folder, path));
}

function listScorersSources({ scorers }: Study, row: Row): string[] {
  return scorers.needs.apartCopies.flatMap((list) => list(describeRow(row)));
}

/** The answers that the row alone decides. Any other is known only when its critic runs. */
function askCritics<Answer>(
  { variants }: Study,
  { input }: Row,
  listQuestions: (needs: Needs) => ((context: JsonObject) => Answer)[],
): Answer[] {
  return variants.flatMap(({ compiled: { plan } }) =>
    listQuestions(plan.needs).flatMap((ask) => {
      try {
        return [ask({ input, params: plan.params })];
      } catch (error) {
        if (error instanceof Stop) return [];
        throw error;
      }
    }),
  );
}

/** A scorer's file that the environment copies by its own name is meant to be seen, as tests that an agent may read are. */
function refuseExposure(
  { request, folder, mounted }: MountedRequest,
  data: string[],
  ofScorers: string[],
  base: string,
): void {
  const shown = [...listWholeSources({ request: { ...request, task: undefined }, folder, mounted }), ...mounted];
  const ofTask = request.task ? ['tests', 'solution'].map((name) => resolve(folder, request.task ?? '', name)) : [];
  const secrets = [...data, ...ofTask, ...ofScorers.filter((source) => !shown.includes(source))];
  for (const source of shown) {
    const secret = secrets.find((path) => isInside(source, path));
    if (secret === undefined) continue;
    const isContext = request.dockerfile !== undefined && source === dirname(resolve(folder, request.dockerfile));
    const [outer, inner] = [source, secret].map((path) => portablePath(base, path) || '.');
    const cure = isContext
      ? 'Give the Dockerfile a folder of its own.'
      : 'Name a folder that has only what they may see.';
    const meant = ofScorers.includes(secret) ? ` If they may see it, also (copy "${inner}" …) by itself.` : '';
    throw new SimAgentError(`the agents would get ${outer}, and with it ${inner}, which scores them. ${cure}${meant}`);
  }
}

function findUnsupported({ diagnostics, dataset }: Study, { id }: Row, placed: MountedRequest | undefined): string[] {
  if (!placed?.request.task) return [];
  const { request, folder } = placed;
  const { unsupported, solution, unknownKeys } = loadTask(resolve(folder, request.task ?? ''), request.network);
  if (unknownKeys.length > 0)
    diagnostics.warn(
      dataset.place,
      `${join(request.task ?? '', 'task.toml')} has ${unknownKeys.join(', ')}, which is ignored. Check its spelling.`,
    );
  if (!solution)
    diagnostics.warn(
      dataset.place,
      `${join(request.task ?? '', 'solution/solve.sh')} is missing, so nothing shows that its tests can pass here.`,
    );
  return unsupported.length > 0 ? [`  ${id} needs ${unsupported.join(', and ')}`] : [];
}

function nameRow(error: unknown, { dataset }: Study, { id }: Row): unknown {
  const isExpected = error instanceof SimAgentError || error instanceof SandboxError || error instanceof Stop;
  return isExpected ? new SimAgentError(`${dataset.name}, row ${clip(String(id), 60)}: ${error.message}`) : error;
}
