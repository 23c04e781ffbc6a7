// Which proxy a request goes through. The variables are read as curl reads them.

import { BlockList, isIP } from 'node:net';
import { unescape as decodePercents } from 'node:querystring';
import { isThisMachine } from '../../hosts/hosts.js';
import { ModelError } from '../../model.js';

/** Under CGI a request's own header becomes HTTP_PROXY, so only the lower case of that one counts. */
const VARIABLES = {
  http: ['http_proxy', 'all_proxy', 'ALL_PROXY'],
  https: ['https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'],
};
const DEFAULT_PROXY_PORT = '1080';

export interface ProxyServer {
  /** The variable that names it. */
  variable: string;
  /** Without the user and the password, so it may be shown. */
  origin: string;
  /** What every request to it carries. */
  headers: Record<string, string>;
}

export function findProxy(url: URL): ProxyServer | undefined {
  const variable = findProxyVariable(url);
  return variable === undefined ? undefined : parseProxy(variable, url);
}

export function findProxyVariable(url: URL): string | undefined {
  // Any key may go to this machine, so such a request must not leave it.
  if (isThisMachine(url.hostname)) return undefined;
  const variable = VARIABLES[url.protocol === 'https:' ? 'https' : 'http'].find(readVariable);
  return variable === undefined || isExempt(url) ? undefined : variable;
}

export function getPort(url: URL): string {
  return url.port || (url.protocol === 'https:' ? '443' : '80');
}

function readVariable(name: string): string {
  return process.env[name]?.trim() ?? '';
}

/** No error quotes the value, since it may hold a password. */
function parseProxy(variable: string, target: URL): ProxyServer {
  const text = readVariable(variable);
  const href = /^[a-z][a-z\d]*:\/\//i.test(text) ? text : `http://${text}`;
  const url = URL.canParse(href) ? new URL(href) : undefined;
  // A password with a "/" in it can parse as a port and a path.
  if (!url || (url.pathname + url.search + url.hash).includes('@'))
    throw new ModelError(
      `${variable} is not a proxy's address. Set it to one like http://proxy.example:3128, with any special character of a password percent-encoded.`,
      { isFatal: true },
    );
  if (url.protocol !== 'http:' && url.protocol !== 'https:')
    throw new ModelError(
      `${variable} names a proxy that is not HTTP or HTTPS, which cannot be used. Set ${target.protocol.slice(0, -1)}_proxy to an HTTP proxy, or add ${target.hostname} to NO_PROXY.`,
      { isFatal: true },
    );
  // `URL` drops a port of 80, so the text says whether there was one.
  if (url.protocol === 'http:' && !/^[^/]*\/\/[^/?#]*:\d+([/?#]|$)/.test(href)) url.port = DEFAULT_PROXY_PORT;
  const login = Buffer.from(`${decodePercents(url.username)}:${decodePercents(url.password)}`).toString('base64');
  const hasLogin = url.username !== '' || url.password !== '';
  return { variable, origin: url.origin, headers: hasLogin ? { 'proxy-authorization': `Basic ${login}` } : {} };
}

function isExempt(url: URL): boolean {
  const list = readVariable('no_proxy') || readVariable('NO_PROXY');
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  const coversHost = (entry: string): boolean => {
    // curl ignores an entry with a port or a leading "*.". Other clients honour them, and the host was meant to be exempt.
    const [, name = entry, port = getPort(url)] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    return port === getPort(url) && (isIP(host) ? isInRange(host, name) : isInDomain(host, name));
  };
  return list === '*' || list.split(/[\s,]+/).some(coversHost);
}

function isInDomain(host: string, entry: string): boolean {
  const domain = entry.toLowerCase().replace(/^\*?\.|\.$/g, '');
  return domain !== '' && (host === domain || host.endsWith(`.${domain}`));
}

/** `entry` is an address, or a range like `10.0.0.0/8`. */
function isInRange(address: string, entry: string): boolean {
  const [family, allBits] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [, network = '', bits = allBits] = /^\[?([^/\]]*)\]?(?:\/(\d+))?$/.exec(entry) ?? [];
  if (isIP(network) !== isIP(address) || Number(bits) > allBits) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(address, family);
}
