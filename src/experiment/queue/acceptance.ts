import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import { readPlan } from '../../api/plan-text.js';
import { openSandbox, sandboxChoice } from '../../api/sandbox.js';
import { SimAgentError } from '../../base/errors.js';
import { MAX_SOURCE_MEGABYTES, readText } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { VERSION } from '../../base/package.js';
import type { Identity, Model } from '../../models/model.js';
import { placeOfModel } from '../../models/model.js';
import { loadProvider } from '../../models/providers.js';
import { Texts } from '../../roles/kit/texts.js';
import type { Surroundings } from '../../runner/setup.js';
import type { SandboxOptions } from '../../sandbox/sandbox.js';
import { portablePath } from '../../syntax/sources.js';
import { frozenFor, modelsOf } from '../start-sweep.js';
import type { Study } from '../study.js';
import { compileStudy } from '../study.js';
import type { Order } from './order.js';
import { archiveHash, ORDER } from './order.js';
import type { SharedSweep } from './shared-sweep.js';

const IDENTIFY_TIMEOUT_MS = 10_000;

/** A sweep that this worker can run just as its coordinator would. */
export interface Accepted {
  order: Order;
  study: Study;
  surroundings: Surroundings;
}

/** Compiles the worker's own copy of a study, and throws a sentence if that is not the coordinator's. */
export async function accept(
  shared: SharedSweep,
  ordered: string,
  root: string,
  options: SandboxOptions,
): Promise<Accepted> {
  const given = JSON.parse(ordered);
  const { version } = given;
  if (version !== VERSION)
    throw new SimAgentError(`It has sim-agent ${VERSION}, and the sweep has ${version}. Install the same on both.`);
  const order = ORDER.parse(given);
  const study = ownStudy(order, root);
  const isolation = await openSandbox(
    study.variants.map(({ compiled }) => compiled.plan.needs),
    sandboxChoice(options, order),
  );
  const frozen = frozenFor(study, {
    archives: Object.fromEntries(order.archives.map(({ path, bytes }) => [path, bytes])),
  });
  return { order, study, surroundings: { isolation, frozen, identities: await agreedModels(shared, study) } };
}

function ownStudy({ experiment, sources, archives, model, texts }: Order, root: string): Study {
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

  // The study may lie elsewhere on each machine, so any end of the experiment's path will do.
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
  if (model && /^function:/i.test(model.trim())) inside(fileAt(model.trim().slice('function:'.length)));
  for (const { path, hash } of sources) check(fileAt(path), hash);
  for (const { path, hash, bytes } of archives) check(fileAt(path), hash, () => archiveHash(fileAt(path), bytes));

  const study = compileStudy(text, model ?? undefined, new Texts(texts));
  for (const { path, hash } of study.sources.list())
    check(fileAt(path), sources.find((source) => source.path === path)?.hash ?? '', () => hash);
  return study;
}

async function agreedModels(shared: SharedSweep, study: Study): Promise<Map<Model, Identity>> {
  const byPlace = new Map<string, Identity | undefined>();
  const identities = new Map<Model, Identity>();
  for (const model of modelsOf(study)) {
    const place = placeOfModel(model);
    if (!byPlace.has(place))
      byPlace.set(
        place,
        await (await loadProvider(model.provider)).identify?.(model, AbortSignal.timeout(IDENTIFY_TIMEOUT_MS)),
      );
    const own = byPlace.get(place);
    if (!own) continue;
    const agreed = await shared.agreeOn(place, own);
    if (agreed?.digest !== own.digest)
      throw new SimAgentError(
        `Its ${place} has the digest ${own.digest.slice(0, 12)}, and the sweep's has ${agreed?.digest.slice(0, 12)}. Pull the same model on every machine.`,
      );
    identities.set(model, own);
  }
  return identities;
}
