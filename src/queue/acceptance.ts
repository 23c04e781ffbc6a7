import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { MAX_SOURCE_MEGABYTES, readText } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import { VERSION } from '../base/package.js';
import { admitPlanHosts } from '../compiler/reach.js';
import { KnownModels } from '../effects/calls/known-models.js';
import type { RunServices } from '../effects/services.js';
import type { Identity } from '../models/identity.js';
import { adapterOf, placeOfModel } from '../models/model.js';
import { namesWeights } from '../models/origin.js';
import { modulePathIn } from '../models/providers/providers.js';
import { meetNeeds, sandboxChoice } from '../runs/needs.js';
import { readPlan } from '../runs/plan-text.js';
import { loadStampedFiles } from '../runs/unchanged.js';
import { findChangedCopy } from '../sandbox/environment/staging.js';
import { findChangedMount, findChangedProgramFile, findChangedVariable, isPortable } from '../sandbox/files/stamps.js';
import type { Study } from '../study/study.js';
import { compileStudy, freezeArchives, listModels } from '../study/study.js';
import { portablePath } from '../syntax/sources.js';
import type { SweepManifest } from './manifest.js';
import { archiveHash, MANIFEST } from './manifest.js';
import type { WorkerOptions } from './options.js';
import type { SharedSweep } from './shared-sweep.js';

const IDENTIFY_TIMEOUT_MS = 10_000;

/** A sweep that this worker can run just as its coordinator would. */
export interface AcceptedSweep {
  manifest: SweepManifest;
  study: Study;
  services: RunServices;
}

/** Compiles the worker's own copy of a study, and throws a sentence if that is not the coordinator's. */
export async function accept(
  shared: SharedSweep,
  ordered: string,
  root: string,
  options: Pick<WorkerOptions, 'sandbox' | 'image' | 'allowHosts'>,
): Promise<AcceptedSweep> {
  const given = JSON.parse(ordered);
  const { version } = given;
  if (version !== VERSION)
    throw new SimAgentError(`It has sim-agent ${VERSION}, and the sweep has ${version}. Install the same on both.`);
  const manifest = MANIFEST.parse(given);
  const study = ownStudy(manifest, root);
  for (const { compiled } of study.variants) admitPlanHosts(compiled, options.allowHosts);
  const sandbox = await meetNeeds(
    study.variants.map(({ compiled }) => compiled.plan.needs),
    sandboxChoice(options, manifest),
  );
  const archives = freezeArchives(study, {
    archives: Object.fromEntries(manifest.archives.map(({ path, bytes }) => [path, bytes])),
  });
  checkStamps(manifest, study);
  const sweep = {
    ...archives,
    ...(await loadStampedFiles(study.sources.folder, manifest.stamps)),
    models: [...listModels(study), ...study.scorers.models],
  };
  return { manifest, study, services: { sandbox, sweep, knownModels: await agreedModels(shared, study, manifest) } };
}

function ownStudy({ experiment, sources, archives, model, texts }: SweepManifest, root: string): Study {
  const inside = (file: string): string => {
    const path = relative(root, existsSync(file) ? realpathSync(file) : file);
    if (path.split(sep)[0] !== '..' && !isAbsolute(path)) return file;
    throw new SimAgentError(
      `${portablePath(root, file)} is outside its study. Start the worker in a folder that holds all the study's files.`,
    );
  };
  const check = (
    file: string,
    hash: string,
    hashOf = (): string => sha256(readText(file, MAX_SOURCE_MEGABYTES, portablePath(root, file))),
  ): void => {
    if (inside(file) && hashOf() !== hash)
      throw new SimAgentError(`${portablePath(root, file)} differs from the coordinator's. Copy that over.`);
  };

  // The study may lie elsewhere on each machine, so each suffix of its path is tried below the worker's root.
  const found = experiment.path
    .split('/')
    .map((_, at, parts) => inside(resolve(root, ...parts.slice(at))))
    .filter(existsSync);
  const file = found.find((each) => sha256(readText(each, MAX_SOURCE_MEGABYTES)) === experiment.hash) ?? found[0];
  if (!file)
    throw new SimAgentError(
      `There is no ${basename(experiment.path)} in ${root}. Start the worker in a copy of the study.`,
    );
  check(file, experiment.hash);
  const text = readPlan({ plan: file });
  const fileAt = (path: string): string => resolve(text.sources.folder, path);
  const modulePath = modulePathIn(model ?? '');
  if (modulePath !== undefined) inside(fileAt(modulePath));
  for (const { path, hash } of sources) check(fileAt(path), hash);
  for (const { path, hash, bytes } of archives) check(fileAt(path), hash, () => archiveHash(fileAt(path), bytes));

  const study = compileStudy(text, { model: model ?? undefined, texts });
  for (const { path, hash } of study.sources.list())
    check(fileAt(path), sources.find((source) => source.path === path)?.hash ?? '', () => hash);
  return study;
}

/** A mount outside the study holds this machine's own software, and a scorer's is not used here. */
function checkStamps({ stamps }: SweepManifest, { sources: { folder }, variants }: Study): void {
  if (!stamps) return;
  const variable = findChangedVariable(stamps);
  if (variable)
    throw new SimAgentError(
      `The variable ${variable}, which an (env …) names, differs from that with which the sweep began. Start the worker with that value.`,
    );
  const used = variants.flatMap(({ compiled }) => compiled.plan.needs.mounts);
  const mounts = Object.entries(stamps.mounts).filter(
    ([path, files]) => !isAbsolute(path) && isPortable(files) && used.includes(resolve(folder, path)),
  );
  const changed =
    findChangedProgramFile(folder, stamps) ??
    findChangedCopy(folder, stamps.copies ?? {}) ??
    findChangedMount(folder, { ...stamps, mounts: Object.fromEntries(mounts) });
  if (changed) throw new SimAgentError(`${changed} differs from the coordinator's. Copy that over.`);
}

async function agreedModels(shared: SharedSweep, study: Study, { listedModels }: SweepManifest): Promise<KnownModels> {
  const listed = new Set(listedModels);
  for (const [place, { digest }] of await shared.identities()) if (namesWeights(digest)) listed.add(place);
  const byPlace = new Map<string, Identity | undefined>();
  const known = new KnownModels();
  for (const model of listModels(study)) {
    const place = placeOfModel(model);
    if (!byPlace.has(place))
      byPlace.set(place, await (await adapterOf(model)).identify?.(model, AbortSignal.timeout(IDENTIFY_TIMEOUT_MS)));
    const own = byPlace.get(place);
    // Unlike a local fork, a worker cannot assume the earlier weights, since another worker may have new ones.
    if (!own && listed.has(place))
      throw new SimAgentError(
        `The server of its ${place} does not list its models now, so its weights may not be the sweep's. Check that the server runs.`,
      );
    if (!own) continue;
    const agreed = await shared.agreeOn(place, own);
    if (agreed?.digest !== own.digest)
      throw new SimAgentError(
        `Its ${place} has the digest ${own.digest.slice(0, 12)}, and the sweep's has ${agreed?.digest.slice(0, 12)}. Pull the same model on every machine.`,
      );
    await known.identify(model, async () => own);
  }
  return known;
}
