// What a plan reaches outside its run: the hosts that it sends to, and the code that it executes. Nothing here runs any.

import type { Module } from '../base/modules.js';
import { printable } from '../base/text.js';
import { findPriceRefusal } from '../models/cost/prices.js';
import type { Destination } from '../models/hosts/allowed-hosts.js';
import {
  findModelDestination,
  findServerDestination,
  isSet,
  parseAllowedHosts,
  readAllowedHosts,
} from '../models/hosts/allowed-hosts.js';
import { addressOf } from '../models/hosts/hosts.js';
import { type Model, modelString } from '../models/model.js';
import type { Needs, PlanCode } from '../plan/plan.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import type { Place } from '../syntax/form.js';
import { portablePath } from '../syntax/sources.js';
import type { Compiled } from './compiled.js';

export type Reach = { hosts: ReachedHost[]; code: PlanCode[] };

interface ReachedHost {
  host: string;
  /** The models whose prompts go there, and the MCP servers whose tool calls do. */
  models: string[];
  servers: string[];
  variables: string[];
  /** Those of the variables that may not go there. */
  refused: string[];
}

/** A plan's agents, or a study's scorers. */
export type Part = { models: { used: Map<Model, Place> }; needs: Needs };

type Route = Destination & Pick<ReachedHost, 'models' | 'servers'> & { place: Place };

export function toPart({ models, plan }: Compiled): Part {
  return { models, needs: plan.needs };
}

export function listPlanReach(compiled: Compiled): Reach {
  return listReach([toPart(compiled)], compiled.sources.folder);
}

/** Each module's path is from `folder`, since inner plans and variants have folders of their own. */
export function listReach(parts: Part[], folder: string, otherHooks: Module[] = []): Reach {
  const hosts = new Map<string, ReachedHost>();
  for (const { host, models, servers, variables, refusals } of parts.flatMap(listRoutes)) {
    const known = hosts.get(host);
    hosts.set(host, {
      host,
      models: unite(known?.models, models),
      servers: unite(known?.servers, servers),
      variables: unite(known?.variables, variables),
      refused: unite(
        known?.refused,
        refusals.map(({ variable }) => variable),
      ),
    });
  }
  const code = [
    ...parts.flatMap((part) => listCode(part, folder)),
    ...otherHooks.map((hook) => describeModule('hook', hook, folder)),
  ];
  return { hosts: [...hosts.values()], code: [...new Map(code.map((each) => [JSON.stringify(each), each])).values()] };
}

/** One line for each host and for each piece of code, safe for a terminal. */
export function describeReach({ hosts, code }: Reach): string[] {
  const hostLines = hosts.map(({ host, models, servers, variables, refused }) => {
    const sent = [
      ...(models.length > 0 ? [`prompts for ${models.join(', ')}`] : []),
      ...(servers.length > 0 ? [`tool calls for ${servers.join(', ')}`] : []),
      ...variables.map((variable) => (refused.includes(variable) ? `${variable} (refused)` : variable)),
    ];
    return `${host} gets ${sent.join('; ')}`;
  });
  const codeLines = code.map(
    ({ kind, text, variables }) => `${kind}: ${text}${variables.length > 0 ? `; it gets ${variables.join(', ')}` : ''}`,
  );
  // A line end in a name would let a plan forge a line.
  return [...hostLines, ...codeLines].map((line) => printable(line.replace(/[\n\r\t]/g, ' ')));
}

export function admitPlanHosts(compiled: Compiled, allowHosts?: string[]): void {
  compiled.allowHosts = allowHosts;
  admitHosts([toPart(compiled)], allowHosts);
}

/** Throws a `PlanError` if a variable would go to a host that may not have it, or a paid model has no price. */
export function admitHosts(parts: Part[], allowHosts?: string[]): void {
  const diagnostics = new Diagnostics();
  grantHosts(parts, allowHosts);
  reportRefusals(parts, diagnostics);
  diagnostics.throwIfErrors();
}

/** Hands the user's hosts to each model and server, which are checked again before each connection. */
export function grantHosts(parts: Part[], allowHosts: string[] = []): void {
  const allowedOrigins = parseAllowedHosts(allowHosts);
  // A bad entry is found now, and not at the first call.
  readAllowedHosts();
  for (const { models, needs } of parts) {
    const served = [...models.used.keys()].filter(({ provider }) => provider.server);
    for (const sender of [...served, ...needs.servers.map(({ server }) => server)])
      Object.assign(sender, { allowedOrigins });
  }
}

export function reportRefusals(parts: Part[], diagnostics: Diagnostics): void {
  // The variants of a grid all have the same fault, and each error counts against a limit.
  const reported = new Set<string>();
  const refusedKeys = parts
    .flatMap(listRoutes)
    .flatMap(({ place, refusals }) => refusals.map(({ message }) => ({ place, message })));
  for (const { place, message } of [...refusedKeys, ...parts.flatMap(listUnpriced)]) {
    const id = `${place.document.file} ${place.offset} ${message}`;
    if (!reported.has(id)) diagnostics.error(place, message);
    reported.add(id);
  }
}

/** With no key nothing can be billed, so such a plan may still be checked, or forked on recorded replies. */
function listUnpriced({ models }: Part): { place: Place; message: string }[] {
  return [...models.used].flatMap(([model, place]) => {
    const hasKey = addressOf(model) && findModelDestination(model)?.variables.some(isSet);
    const message = hasKey && findPriceRefusal(model);
    return message ? { place, message } : [];
  });
}

function listRoutes({ models, needs }: Part): Route[] {
  const toModels = [...models.used].flatMap(([model, place]) => {
    // A bad address is reported when the model is called.
    const destination = addressOf(model) && findModelDestination(model);
    return destination ? { ...destination, place, models: [modelString(model)], servers: [] } : [];
  });
  const toServers = needs.servers.flatMap(({ server, place }) => {
    const destination = findServerDestination(server);
    return destination ? { ...destination, place, models: [], servers: [server.name] } : [];
  });
  return [...toModels, ...toServers];
}

function listCode({ models, needs }: Part, folder: string): PlanCode[] {
  const modules = [...models.used.keys()].flatMap(({ module }) => module ?? []);
  return [
    ...needs.hooks.map((hook) => describeModule('hook', hook, folder)),
    ...modules.map((module) => describeModule('function model', module, folder)),
    ...needs.commands,
  ];
}

function describeModule(kind: PlanCode['kind'], { file }: Module, folder: string): PlanCode {
  return { kind, text: portablePath(folder, file), variables: [] };
}

function unite(first: string[] = [], second: string[]): string[] {
  return [...new Set([...first, ...second])];
}
