// Images by name or from a Dockerfile. For bubblewrap each is unpacked once, into the user's cache folder.

import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import fse from 'fs-extra';
import { findCacheHome } from '../../base/cache-home.js';
import { removeFolder } from '../../base/folder.js';
import { hashJson } from '../../base/hash.js';
import { SandboxError } from '../backend.js';
import { unpackImage } from './bubblewrap/jail.js';
import { Engine } from './engine.js';
import type { ImageSource } from './spec.js';
import { hashCopy } from './staging.js';

export interface Image {
  /** Like `sha256:…`. It covers every layer and the settings. */
  digest: string;
  /** Only under bubblewrap: its files. */
  folder?: string;
  variables: Record<string, string>;
  workdir: string;
  user: string;
  entrypoint: string[];
}

type Config = { Env?: string[]; WorkingDir?: string; User?: string; Entrypoint?: string[] | null };

const SETTINGS_FILE = 'image.json';

/** The images of one run or sweep. Each is looked up once. */
export class Images {
  private readonly known = new Map<string, Promise<Image>>();

  /** With an engine that runs the containers itself, nothing is unpacked. */
  constructor(private readonly runner?: Engine) {}

  prepare({ image, dockerfile }: ImageSource, signal?: AbortSignal): Promise<Image> | undefined {
    const key = dockerfile ?? image;
    if (key === undefined) return undefined;
    if (!this.known.has(key))
      this.known.set(key, dockerfile === undefined ? this.fetch(key, signal) : this.build(dockerfile, signal));
    return this.known.get(key);
  }

  private async fetch(name: string, signal?: AbortSignal): Promise<Image> {
    const engine = this.runner ?? Engine.find();
    const image = await inspect(engine, name).catch(async () => {
      await engine.call(`fetch the image ${name}`, ['pull', '--quiet', '--', name], signal);
      return inspect(engine, name);
    });
    return this.runner ? image : unpackOnce(engine, image, signal);
  }

  private async build(dockerfile: string, signal?: AbortSignal): Promise<Image> {
    const context = dirname(dockerfile);
    const key = hashJson([basename(dockerfile), hashCopy({ source: context, isWhole: true })]);
    const note = join(findImagesFolder(), 'builds', key);
    const built = !this.runner && existsSync(note) ? findUnpacked(readFileSync(note, 'utf8')) : undefined;
    if (built) return built;
    const engine = this.runner ?? Engine.find();
    const tag = `localhost/sim-agent:${key.slice(0, 24)}`;
    const image = await inspect(engine, tag).catch(async () => {
      await engine.call(`build ${dockerfile}`, ['build', '--quiet', '-t', tag, '-f', dockerfile, context], signal);
      return inspect(engine, tag);
    });
    if (this.runner) return image;
    const unpacked = await unpackOnce(engine, image, signal);
    fse.outputFileSync(note, image.digest);
    return unpacked;
  }
}

async function inspect(engine: Engine, name: string): Promise<Image> {
  const isBuildah = engine.name === 'buildah';
  const args = isBuildah ? ['inspect', '--type', 'image'] : ['image', 'inspect'];
  const found = JSON.parse(await engine.call(`read the image ${name}`, [...args, '--', name]));
  const [id, config]: [string, Config?] = isBuildah
    ? [found.FromImageID, found.OCIv1?.config]
    : [found[0]?.Id, found[0]?.Config];
  const [, hash] = /^(?:sha256:)?([\da-f]{64})$/.exec(id) ?? [];
  if (!hash) throw new SandboxError(`${engine.name} gave no digest for the image ${name}. Update it.`);
  return {
    digest: `sha256:${hash}`,
    variables: Object.fromEntries((config?.Env ?? []).map((pair) => pair.split(/=(.*)/s, 2))),
    workdir: config?.WorkingDir ?? '',
    user: config?.User ?? '',
    entrypoint: config?.Entrypoint ?? [],
  };
}

/** The folder gets its name only once it is whole. */
async function unpackOnce(engine: Engine, image: Image, signal?: AbortSignal): Promise<Image> {
  const known = findUnpacked(image.digest);
  if (known) return known;
  fse.ensureDirSync(findImagesFolder(), 0o700);
  const partial = mkdtempSync(join(findImagesFolder(), 'partial-'));
  try {
    const archive = join(partial, 'image.tar');
    await exportImage(engine, image, archive, signal);
    await unpackImage(archive, join(partial, 'root'));
    rmSync(archive);
    fse.writeFileSync(join(partial, SETTINGS_FILE), JSON.stringify(image), { flush: true });
    // Another process may have been quicker.
    if (!findUnpacked(image.digest)) renameSync(partial, locate(image.digest));
  } finally {
    removeFolder(partial);
  }
  return findUnpacked(image.digest) as Image;
}

async function exportImage(engine: Engine, { digest }: Image, archive: string, signal?: AbortSignal): Promise<void> {
  const [task, id] = [`export the image ${digest}`, digest.replace('sha256:', '')];
  if (engine.name === 'buildah') {
    const context = join(dirname(archive), 'context');
    fse.outputFileSync(join(context, 'Dockerfile'), `FROM ${id}\n`);
    await engine.call(
      task,
      ['build', '--quiet', '--pull-never', '--output', `type=tar,dest=${archive}`, context],
      signal,
    );
    return;
  }
  const container = await engine.call(task, ['create', '--pull', 'never', '--network', 'none', id, 'true']);
  try {
    await engine.call(task, ['export', '--output', archive, container], signal);
  } finally {
    await engine.call(task, ['rm', '--volumes', container]);
  }
}

function findUnpacked(digest: string): Image | undefined {
  const file = join(locate(digest), SETTINGS_FILE);
  return existsSync(file) ? { ...fse.readJsonSync(file), folder: join(locate(digest), 'root') } : undefined;
}

function locate(digest: string): string {
  return join(findImagesFolder(), digest.replace('sha256:', ''));
}

function findImagesFolder(): string {
  return join(findCacheHome(), 'images');
}
