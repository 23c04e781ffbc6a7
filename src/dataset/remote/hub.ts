// Hugging Face's Hub, through its own client.

import { downloadFile, listFiles } from '@huggingface/hub';
import picomatch from 'picomatch';
import { SimAgentError } from '../../base/errors.js';
import { checkFileCount, type HubAddress } from './address.js';
import type { Body, ListedFile } from './download-cache.js';
import { fetchFile } from './transport.js';

export type Hub = { url: string; token: string | undefined };

export async function listHubFiles(address: HubAddress, hub: Hub, signal?: AbortSignal): Promise<ListedFile[]> {
  const { base, glob } = picomatch.scan(address.path);
  const matches = picomatch(address.path);
  const files: ListedFile[] = [];
  const recursive = /\/|\*\*/.test(glob);
  for await (const { type, path, size, lfs } of listFiles({
    ...describe(address, hub, signal),
    path: base,
    recursive,
  })) {
    if (type === 'file' && matches(path)) files.push({ address: address.root + path, bytes: size, sha256: lfs?.oid });
    checkFileCount(files.length, address.root + address.path);
  }
  return files;
}

export async function openHubFile(address: HubAddress, hub: Hub, signal?: AbortSignal): Promise<Body> {
  // Xet would need hosts of its own, which a mirror or a firewall may lack.
  const blob = await downloadFile({ ...describe(address, hub, signal), path: address.path, xet: false });
  if (!blob) throw new SimAgentError(`There is no ${address.root}${address.path}. Check the path.`);
  return { bytes: blob.size, hasEnd: true, chunks: blob.stream() };
}

type Request = Pick<Parameters<typeof listFiles>[0], 'repo' | 'revision' | 'hubUrl' | 'fetch'>;

function describe({ repository, revision }: HubAddress, { url, token }: Hub, signal?: AbortSignal): Request {
  // The token is added here, since the client would send it to any host that a page of a listing names.
  const fetch: typeof fetchFile = (address, init) => {
    const headers = new Headers(init?.headers);
    if (token && new URL(String(address)).origin === new URL(url).origin)
      headers.set('authorization', `Bearer ${token}`);
    return fetchFile(address, { headers, signal });
  };
  return { repo: { type: 'dataset', name: repository }, revision, hubUrl: url, fetch };
}
