// The addresses of datasets: https://HOST/PATH, and hf://datasets/OWNER/NAME@REVISION/PATH as DuckDB and pandas spell it.

import { SimAgentError } from '../../base/errors.js';
import { hasCredentials } from '../../models/hosts/hosts.js';

const MOST_FILES = 1000;
const HUB_ADDRESS = /^hf:\/\/datasets\/([\w.-]+\/[\w.-]+)(?:@(refs\/(?:convert\/\w+|pr\/\d+)|[^/]+))?\/([^/].*)$/i;
const BRACES = /\{([^{}]*)\}/;

export interface HubAddress {
  repository: string;
  revision: string;
  /** From the top of the repository. It may be a glob. */
  path: string;
  /** The address up to its path, as it was written. */
  root: string;
}

export function isAddress(name: string): boolean {
  return /^[a-z][a-z\d+]+:\/\//i.test(name);
}

export function parseHubAddress(address: string): HubAddress | undefined {
  const [, repository, revision = 'main', path] = HUB_ADDRESS.exec(address) ?? [];
  if (repository === undefined || path === undefined) return undefined;
  return {
    repository,
    revision: revision === '~parquet' ? 'refs/convert/parquet' : revision.replace(/%2F/gi, '/'),
    path,
    root: address.slice(0, -path.length),
  };
}

/** The part that names a file and its format. In an address of the Hub, a "?" is a wildcard. */
export function removeQuery(name: string): string {
  return /^https?:/i.test(name) ? name.replace(/[?#].*/s, '') : name;
}

export function hasWildcard(address: string): boolean {
  return /^hf:/i.test(address) && /[*?[]/.test(address);
}

export function namesSeveral(address: string): boolean {
  return hasWildcard(address) || BRACES.test(removeQuery(address));
}

/** No message quotes the address, since it may hold a password. */
export function findAddressProblem(address: string): string | undefined {
  if (/^hf:/i.test(address)) {
    const path = parseHubAddress(address)?.path;
    return path === undefined || path.split('/').includes('..')
      ? "Write an address of Hugging Face as hf://datasets/OWNER/NAME@REVISION/PATH, where PATH is a file's or a glob."
      : undefined;
  }
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    return 'An address starts with https:// or hf://datasets/. Download any other file yourself, and give its path.';
  const url = new URL(address);
  if (hasCredentials(url))
    return 'This address has a password or a token in it, which would reach the journal. Download the file yourself, and give its path.';
  if (url.pathname.includes('*'))
    return 'A web server does not list its files, so * cannot be used here. Name them in braces, like {a,b}.json.';
  return /[{}]/.test(url.host) ? 'Braces may stand only in the path of an address. Name one host.' : undefined;
}

/** `{a,b}.json` is `a.json` and `b.json`. They are sorted, as the files of a glob are. */
export function expandBraces(address: string): string[] {
  let addresses = [address];
  while (addresses.some((each) => BRACES.test(removeQuery(each)))) {
    addresses = addresses.flatMap(
      (each) =>
        BRACES.exec(removeQuery(each))?.[1]
          ?.split(',')
          .map((member) => each.replace(BRACES, () => member.trim())) ?? each,
    );
    checkFileCount(addresses.length, address);
  }
  return [...new Set(addresses)].sort();
}

export function checkFileCount(count: number, address: string): void {
  if (count > MOST_FILES)
    throw new SimAgentError(`${address} names more than the limit of ${MOST_FILES} files. Narrow it.`);
}

/** Where a mirror has the file: `HOST/PATH`, with the path still percent-encoded. */
export function findMirrorPath(address: string): string {
  const hub = parseHubAddress(address);
  if (!hub) return new URL(address).host + new URL(address).pathname;
  const path = hub.path.split('/').map(encodeURIComponent).join('/');
  return `huggingface.co/datasets/${hub.repository}/resolve/${encodeURIComponent(hub.revision)}/${path}`;
}

/** A commit's files never change, so such an address needs no pin to mean one thing. */
export function namesCommit(address: string): boolean {
  return /[/@][\da-f]{40}\//.test(address);
}
