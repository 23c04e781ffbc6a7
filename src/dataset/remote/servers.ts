// Which server or folder is asked for an address: the mirror, the user's own Hub, or the one that the address names.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { noteKeyVariable } from '../../base/secrets/environment.js';
import { mayDirect } from '../../models/hosts/allowed-hosts.js';
import { hasCredentials, isThisMachine } from '../../models/hosts/hosts.js';
import { findMirrorPath, isAddress, parseHubAddress } from './address.js';
import type { Hub } from './hub.js';

const MIRROR = 'SIM_AGENT_MIRROR';
const HUB_URL = 'https://huggingface.co';

export function findMirrorFolder(): string | undefined {
  const mirror = process.env[MIRROR]?.trim();
  return mirror && !isAddress(mirror) ? resolve(mirror) : undefined;
}

/** Where a folder that is a mirror has this address. It may be a glob. */
export function locateInMirror(folder: string, address: string): string {
  if (!existsSync(folder)) throw new SimAgentError(`${MIRROR} names ${folder}, and there is no such folder. Check it.`);
  const parts = findMirrorPath(address).split('/').map(decodePart);
  if (parts.includes('..')) throw new SimAgentError(`${address} leads out of the mirror. Remove the "..".`);
  return join(folder, ...parts);
}

/** A slash that is encoded, as in a revision's name, stays so. */
function decodePart(part: string): string {
  return new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`)
    .get('part')
    ?.replace(/[/\\]/g, encodeURIComponent) as string;
}

/** The URL that is asked for a file. */
export function findFileUrl(address: string): string {
  const mirror = readServer(MIRROR);
  if (mirror) return `${mirror}/${findMirrorPath(address)}`;
  return parseHubAddress(address) ? findMirrorPath(address).replace(/^[^/]+/, () => findHub().url) : address;
}

export function hasMirrorServer(): boolean {
  return readServer(MIRROR) !== undefined;
}

/** A mirror never gets the token. Nor does a Hub over plain HTTP, or one that only a `.env` names. */
export function findHub(): Hub {
  const mirror = readServer(MIRROR);
  if (mirror) return { url: `${mirror}/${new URL(HUB_URL).host}`, token: undefined };
  const url = readServer('HF_ENDPOINT') ?? HUB_URL;
  const { protocol, hostname } = new URL(url);
  const isTrusted =
    url === HUB_URL || isThisMachine(hostname) || (protocol === 'https:' && mayDirect('HF_ENDPOINT', 'HF_TOKEN'));
  noteKeyVariable('HF_TOKEN');
  return { url, token: (isTrusted && process.env.HF_TOKEN?.trim()) || undefined };
}

/** No message quotes the value, since it may hold a password. */
function readServer(variable: string): string | undefined {
  const text = process.env[variable]?.trim();
  if (!text || (variable === MIRROR && !isAddress(text))) return undefined;
  if (!/^https?:/i.test(text) || !URL.canParse(text) || hasCredentials(new URL(text)))
    throw new SimAgentError(
      `${variable} must be an address like https://files.example.com, with no password. Change it.`,
    );
  return text.replace(/\/+$/, '');
}
