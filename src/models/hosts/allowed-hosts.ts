// A variable goes to its own service's usual host, to this machine, or to a host that the user allowed outside the plan.

import { SimAgentError } from '../../base/errors.js';
import { isFromEnvFile } from '../../base/secrets/environment.js';
import { quoteForShell } from '../../base/shell.js';
import { type Model, ModelError } from '../model.js';
import { findProxyVariable } from '../providers/http/proxy.js';
import { isThisMachine, parseHost, urlOf } from './hosts.js';
import { isUsualHost, OPENAI_VARIABLES, SERVICES, type Service } from './key-hosts.js';
import { keyVariableOf, takesKey } from './keys.js';

const ALLOW_VARIABLE = 'SIM_AGENT_ALLOW_HOSTS';

/** What `admitHosts` leaves on a model or a server: the origins of `--allow-host`. */
type Allowance = { allowedOrigins?: string[] };

type HttpServer = Allowance & { url: string | undefined; headers: Record<string, string> | undefined };

/** Where a model's or a server's requests go, and the variables that go with them. */
export interface Destination {
  /** An origin, or the name of the package that alone knows it. */
  host: string;
  variables: string[];
  /** Those of them that may not go there, each with a message that has the cure. */
  refusals: { variable: string; message: string }[];
}

/** A host with no scheme is allowed over HTTPS only. */
export function parseAllowedHosts(hosts: string[], source = '--allow-host'): string[] {
  return hosts.map((host) => {
    const href = host.includes('://') ? host : `https://${host}`;
    const url = URL.canParse(href) ? new URL(href) : undefined;
    if (url && /^https?:$/.test(url.protocol) && !/[@*,]/.test(host)) return url.origin;
    // The value is not quoted here, since it may hold a password.
    throw new SimAgentError(
      `${source} has something that is not a host. Write each in full, with no wildcard or password, like llm.example.com or http://gpu-box:8000.`,
    );
  });
}

export function readAllowedHosts(): string[] {
  return parseAllowedHosts(process.env[ALLOW_VARIABLE]?.split(/[\s,]+/).filter(Boolean) ?? [], ALLOW_VARIABLE);
}

/** Nothing, for a model in this process. `url` is a request's own address. */
export function findModelDestination(model: Model & Allowance, url = urlOf(model)): Destination | undefined {
  const { server } = model.provider;
  if (!server) return undefined;
  const variables = listVariables(model);
  if (url && urlOf(model)) {
    const isAllowed = (variable: string): boolean => mayGoWithModel(model, variable, url);
    const extras = model.provider.name === 'openai' ? OPENAI_VARIABLES.filter(isSet).filter(isAllowed) : [];
    return judge(url, [...variables, ...extras], isAllowed, model);
  }
  const [usual] = findPackage(model)?.hosts ?? [];
  if (usual) {
    const [address, own] = [new URL(`https://${usual}`), listOwnVariables(model)];
    return judge(address, variables, (variable) => own.includes(variable) || mayGo(model, variable, address));
  }
  return judgePackageHost(model, variables);
}

/** The package makes this host from the user's variables, so only its own keys go there. */
function judgePackageHost(model: Model, variables: string[]): Destination {
  const { server, priceId } = model.provider;
  const host = `the host of @ai-sdk/${priceId}`;
  // A region is part of an address, so one with a dot or a slash in it can name any host.
  const oddRegions = (server?.packageVariables ?? []).filter((name) => /[^\w-]/.test(process.env[name] ?? ''));
  const hostVariables = [...(findPackage(model)?.hostVariables ?? []), ...oddRegions];
  const refusals = variables.flatMap((variable) => {
    const inFile = hostVariables.find((name) => !mayDirect(name, variable));
    if (!inFile && listOwnVariables(model).includes(variable)) return [];
    const why = inFile
      ? `since it is the shell's, and only .env sets ${inFile}. If you mean that, set both in one place.`
      : "since it is not that service's key. If you mean that, name the host with (host …), and allow it with --allow-host.";
    return { variable, message: `${variable} may not be sent to ${host}, ${why}` };
  });
  return { host, variables, refusals };
}

/** Nothing, for an MCP server that is a command. */
export function findServerDestination(server: HttpServer): Destination | undefined {
  if (server.url === undefined) return undefined;
  const url = new URL(server.url);
  return judge(url, Object.values(server.headers ?? {}), (variable) => mayGo(server, variable, url));
}

/** The last check before a connection. */
export function requireAllowedHost(model: Model, url = urlOf(model)): void {
  if (!url || !isThisMachine(url.hostname)) throwRefusal(findModelDestination(model, url));
}

export function requireAllowedServer(server: HttpServer): void {
  throwRefusal(findServerDestination(server));
}

/** For a variable that is sent unasked, and that a request can do without. */
export function readIfAllowed(model: Model, variable: string): string | undefined {
  const url = isSet(variable) && urlOf(model);
  return url && mayGoWithModel(model, variable, url) && !findProxyRefusal(variable, url)
    ? process.env[variable]
    : undefined;
}

function throwRefusal(destination: Destination | undefined): void {
  const [refusal] = destination?.refusals ?? [];
  if (refusal) throw new ModelError(refusal.message, { isFatal: true });
}

function judge(url: URL, sent: string[], isAllowed: (variable: string) => boolean, model?: Model): Destination {
  const variables = [...new Set(sent)];
  const refusals = variables.flatMap((variable) => {
    const message = isAllowed(variable) ? findProxyRefusal(variable, url) : describeRefusal(variable, url, model);
    return message === undefined ? [] : [{ variable, message }];
  });
  return { host: url.origin, variables, refusals };
}

/** A proxy reads all of a request over plain HTTP, so it is held to the same rule as a host. */
function findProxyRefusal(variable: string, url: URL): string | undefined {
  const proxy = url.protocol === 'http:' ? findProxyVariable(url) : undefined;
  if (proxy === undefined || mayDirect(proxy, variable)) return undefined;
  return `${variable} may not be sent to ${url.origin} through the proxy in ${proxy}, since it is the shell's, and only .env sets ${proxy}. If you mean that, set both in one place.`;
}

function mayGo({ allowedOrigins = [] }: Allowance, variable: string, url: URL): boolean {
  return (
    isThisMachine(url.hostname) ||
    isUsualHost(variable, url) ||
    allowedOrigins.includes(url.origin) ||
    (mayDirect(ALLOW_VARIABLE, variable) && readAllowedHosts().includes(url.origin))
  );
}

/** A `.env` may have come with the plan, so a host that it names gets nothing from the shell. */
export function mayDirect(hostVariable: string, variable: string): boolean {
  return !isFromEnvFile(hostVariable) || isFromEnvFile(variable) || !isSet(variable);
}

/** The host in a variable like `OPENAI_BASE_URL` is the user's choice for that service's own keys. */
function mayGoWithModel(model: Model & Allowance, variable: string, url: URL): boolean {
  if (mayGo(model, variable, url)) return true;
  const { server } = model.provider;
  if (!server || !listOwnVariables(model).includes(variable) || !mayDirect(server.hostVariable, variable)) return false;
  const chosen = process.env[server.hostVariable] ?? '';
  // Without a scheme it means plain HTTP, which the user may not know.
  return chosen.includes('://') && parseHost(chosen, server)?.origin === url.origin;
}

/** One that the plan names counts whether or not it is set. */
function listVariables(model: Model): string[] {
  const key = keyVariableOf(model);
  const headers = Object.values(model.headers ?? {});
  if (model.apiKeyEnv || (takesKey(model) && isSet(key))) return [key, ...headers];
  if (model.provider.server?.defaultHost) return headers;
  // A package that is given no key looks for its own, and we cannot know every place.
  const found = findPackage(model)?.variables.filter(isSet) ?? [];
  return [...(found.length > 0 ? found : [key]), ...headers];
}

function listOwnVariables(model: Model): string[] {
  const key = model.provider.server?.keyVariable ?? '';
  const service = findPackage(model) ?? SERVICES.find(({ variables }) => variables.includes(key));
  return [key, ...(service?.variables ?? [])];
}

function findPackage({ provider: { priceId } }: Model): Service | undefined {
  return priceId === undefined ? undefined : SERVICES.find(({ packageId }) => packageId === priceId);
}

export function isSet(variable: string): boolean {
  return Boolean(process.env[variable]?.trim());
}

function describeRefusal(variable: string, { protocol, host, origin }: URL, model?: Model): string {
  const server = model?.provider.server;
  const isPlain = protocol === 'http:';
  const entry = isPlain ? origin : host;
  // A plan chooses the host, and the cure is pasted into a shell.
  const word = /^[\w.:/-]+$/.test(entry) ? entry : quoteForShell(entry);
  const why = isPlain
    ? 'since plain HTTP could be read on the way. Write https:// before the host, or if you trust it and the network'
    : "which is not its own service's usual host. If you trust that host with it";
  const isDefaultKey = model?.host !== undefined && !model.apiKeyEnv && variable === server?.keyVariable;
  const inFile = [ALLOW_VARIABLE, server?.hostVariable ?? ''].find((name) => !mayDirect(name, variable));
  return [
    `${variable} may not be sent to ${origin}, ${why}, add --allow-host ${word} or put that in ${ALLOW_VARIABLE}.`,
    ...(isDefaultKey ? [`Otherwise name that host's own key with (api-key-env NAME), or unset ${variable}.`] : []),
    ...(inFile ? [`The ${inFile} in .env counts only for that file's own keys, and this one is the shell's.`] : []),
  ].join(' ');
}
