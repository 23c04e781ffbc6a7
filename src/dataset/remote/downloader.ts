import { existsSync } from 'node:fs';
import { SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { isThisMachine } from '../../models/hosts/hosts.js';
import { expandBraces, type HubAddress, hasWildcard, parseHubAddress, removeQuery } from './address.js';
import type { Body, Content, ListedFile } from './download-cache.js';
import { findKept, hashFile, keep, noteListing, recallListing } from './download-cache.js';
import { findPin, type Pins } from './pins.js';
import { findFileUrl, findHub, findMirrorFolder, hasMirrorServer, locateInMirror } from './servers.js';
import { fetchFile, withRetries } from './transport.js';

/** A file on this machine, and the address that it stands for. */
export type Download = Content & { address: string };

export type DownloadProgress = { address: string; bytes: number; of: number | undefined };

export interface DownloadOptions {
  /** Only the cache and a mirror's folder are looked at. */
  isOffline?: boolean;
  signal?: AbortSignal;
  onDownload?: (progress: DownloadProgress) => void;
}

/** A file that is needed would take a connection. */
export class NotDownloaded extends SimAgentError {
  constructor(readonly address: string) {
    super(`${address} is not downloaded yet. A sweep downloads it, and so does "check --download".`);
  }
}

/** Brings files to this machine, each once, and holds them together to one limit on size. */
export class Downloader {
  private bytes = 0;

  constructor(
    private readonly maxMegabytes: number,
    private readonly options: DownloadOptions,
  ) {}

  /** The files that an address names. `choose` picks those that are wanted of a glob's matches. */
  async downloadAll(address: string, pins: Pins | undefined, choose: (all: string[]) => string[]): Promise<Download[]> {
    const hub = parseHubAddress(address);
    const listed = hub && hasWildcard(address) ? await this.list(hub) : undefined;
    const addresses = listed ? choose(listed.map((file) => file.address)) : expandBraces(address);
    const known = new Map(listed?.map((file) => [file.address, file]));
    const wanted = addresses.map((each) => ({ each, pin: findPin(pins, each) ?? known.get(each)?.sha256 }));
    this.checkRoom(
      addresses.reduce((sum, each) => sum + (known.get(each)?.bytes ?? 0), 0),
      address,
    );
    const downloads: Download[] = [];
    for (const { each, pin } of wanted) downloads.push(await this.download(each, pin));
    return downloads;
  }

  async download(address: string, pin?: string): Promise<Download> {
    const folder = findMirrorFolder();
    const content =
      (pin === undefined ? undefined : findKept(pin)) ??
      (folder ? readFromMirror(folder, address, pin) : await this.recallOrFetch(address, pin));
    return { ...content, address: removeQuery(address) };
  }

  private async list(hub: HubAddress): Promise<ListedFile[]> {
    const address = hub.root + hub.path;
    const folder = findMirrorFolder();
    if (folder) {
      const cwd = locateInMirror(folder, `${hub.root}.`);
      const paths = await (await import('tinyglobby')).glob(hub.path, { cwd, expandDirectories: false });
      if (paths.length > 0) return paths.map((path) => ({ address: hub.root + path, bytes: 0 }));
      throw new SimAgentError(`The mirror has no file that matches ${address}. Put them in ${cwd}.`);
    }
    const source = findFileUrl(address);
    const known = recallListing(source);
    if (known) return known;
    if (this.options.isOffline) throw new NotDownloaded(address);
    const { listHubFiles } = await import('./hub.js');
    const { signal } = this.options;
    const files = await withRetries(address, () => listHubFiles(hub, findHub(), signal), signal);
    if (files.length > 0) noteListing(source, files);
    return files;
  }

  private async recallOrFetch(address: string, pin: string | undefined): Promise<Content> {
    const url = findFileUrl(address);
    const earlier = pin === undefined ? recallListing(url)?.[0]?.sha256 : undefined;
    const kept = earlier === undefined ? undefined : findKept(earlier);
    if (kept) return kept;
    if (this.options.isOffline) throw new NotDownloaded(address);
    const { protocol, hostname } = new URL(url);
    if (url === address && protocol === 'http:' && !isThisMachine(hostname) && pin === undefined)
      throw new SimAgentError(`${address} could be altered on its way. Write https://, or pin it with (sha256 "…").`);
    const content = await withRetries(address, () => this.fetch(address, url, pin), this.options.signal);
    this.bytes += content.bytes;
    noteListing(url, [{ address, bytes: content.bytes, sha256: content.sha256 }]);
    return content;
  }

  private async fetch(address: string, url: string, pin: string | undefined): Promise<Content> {
    const closing = new AbortController();
    const signal = AbortSignal.any([closing.signal, ...(this.options.signal ? [this.options.signal] : [])]);
    try {
      const hub = hasMirrorServer() ? undefined : parseHubAddress(address);
      const body = hub
        ? await (await import('./hub.js')).openHubFile(hub, findHub(), signal)
        : await openFile(url, address, signal);
      if (!body.hasEnd && pin === undefined)
        throw new SimAgentError(
          `The server of ${address} does not say how long the file is, so a cut would not show. Pin it with (sha256 "…").`,
        );
      this.checkRoom(body.bytes ?? 0, address);
      return await keep(this.watch(body, address), (content) => {
        if (content.bytes !== (body.bytes ?? content.bytes)) throw new Error('the file was cut off');
        checkPin(content, pin, address);
      });
    } finally {
      closing.abort();
    }
  }

  private async *watch({ chunks, bytes: of }: Body, address: string): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      this.checkRoom(bytes, address);
      this.options.onDownload?.({ address, bytes, of });
      yield chunk;
    }
  }

  private checkRoom(bytes: number, address: string): void {
    if (this.bytes + bytes > this.maxMegabytes * MEGABYTE)
      throw new SimAgentError(
        `With ${address}, the download is larger than the limit of ${this.maxMegabytes} MB. Name fewer files, or add (max-download-mb N) to the dataset.`,
      );
  }
}

async function openFile(url: string, address: string, signal: AbortSignal): Promise<Body> {
  const { headers, body } = await fetchFile(url, { signal });
  if (headers.get('content-type')?.startsWith('text/html'))
    throw new SimAgentError(
      `${address} gave a web page, and not a file. Give the address of the raw file. On GitHub, that starts with https://raw.githubusercontent.com/.`,
    );
  const length = headers.get('content-length');
  return {
    chunks: body as ReadableStream<Uint8Array>,
    bytes: length === null ? undefined : Number(length),
    hasEnd: length !== null || headers.has('transfer-encoding'),
  };
}

function readFromMirror(folder: string, address: string, pin: string | undefined): Content {
  const file = locateInMirror(folder, address);
  if (!existsSync(file)) throw new SimAgentError(`The mirror lacks ${address}. Put it at ${file}.`);
  const content = hashFile(file);
  checkPin(content, pin, file);
  return content;
}

function checkPin({ sha256 }: Content, pin: string | undefined, name: string): void {
  if (pin !== undefined && sha256 !== pin)
    throw new SimAgentError(
      `${name} has the SHA-256 ${sha256}, and not ${pin}, so it is not used. It was altered, or is another version. If that version is meant, put its hash in (sha256 …).`,
    );
}
