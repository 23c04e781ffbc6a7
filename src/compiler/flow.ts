import { suggest } from '../base/text.js';
import { BY_AUTHOR, isLiquidMember } from '../kit/templates/template.js';
import type { Agent } from '../plan/plan.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import type { Form } from '../syntax/form.js';
import type { Graph, Route } from './graph.js';
import type { Declared } from './read-agents.js';

/** All that can ever be delivered to one agent. */
interface Inflow {
  /** The authors of packets that are stored, and those who deliver them. */
  authors: Set<string>;
  deliverers: Set<string>;
  /** The authors of rejected packets too. */
  handled: Set<string>;
  /** A sender whose delivery may be empty, and one whose delivery may hold several packets. */
  emptyFrom?: string;
  severalFrom?: string;
}

const ENTRY = '(entry …)';

/** Reports what an agent waits for, or reads, that can never reach it, and what reaches it that it cannot take. */
export function checkFlow(
  graph: Graph,
  declared: Map<string, Declared>,
  entry: Form[],
  routesAreKnown: boolean,
  diagnostics: Diagnostics,
): void {
  const inflows = inflowsOf(graph);
  for (const { agent, definition, nameForm, waitFor } of declared.values()) {
    const { name, role, behaviour } = agent;
    const { authors, deliverers, emptyFrom, severalFrom } = inflows.get(name) as Inflow;
    if (behaviour.handles === 'judges' && !behaviour.whenEmpty && emptyFrom) {
      const place = entry.find(({ text }) => text === name) ?? nameForm;
      const cause = emptyFrom === ENTRY ? 'so it cannot be an entry' : `but ${emptyFrom} has no packet to hand it`;
      diagnostics.error(place, `The ${role} ${name} judges what it is sent, ${cause}. Put a worker before it.`);
    }
    if (behaviour.handles === 'judges' && severalFrom) {
      diagnostics.error(
        nameForm,
        `The ${role} ${name} judges one packet, but ${severalFrom} hands it several. Put a worker or a vote between them.`,
      );
    }
    for (const form of routesAreKnown ? waitFor : []) {
      if (!declared.has(form.text) || authors.has(form.text) || deliverers.has(form.text)) continue;
      diagnostics.error(
        form,
        `${name} waits for ${form.text}, but nothing that ${form.text} writes or delivers can reach it. Add a route, or remove the name.`,
      );
    }
    for (const use of definition.ownTemplates.flatMap(({ uses }) => uses)) {
      const { member } = use;
      if (member === undefined || !BY_AUTHOR.includes(use.name) || authors.has(member)) continue;
      if (
        isLiquidMember(member) ||
        (use.name === 'all' && member === name) ||
        // Details need no route.
        (declared.has(member) && (use.name === 'details' || !routesAreKnown))
      )
        continue;
      const cure = suggest(member, authors) || ' Add a route that brings it.';
      const problem = declared.has(member)
        ? `Nothing written by ${member} can arrive in the inbox of ${name}`
        : `There is no agent "${member}"`;
      diagnostics.error(use.place, `${problem}.${cure}`);
    }
  }
}

function inflowsOf(graph: Graph): Map<string, Inflow> {
  const { agents, entry } = graph.plan;
  const inflows = new Map<string, Inflow>();
  for (const name of agents.keys()) {
    inflows.set(name, {
      authors: new Set(),
      deliverers: new Set(),
      handled: new Set(),
      emptyFrom: entry.includes(name) ? ENTRY : undefined,
    });
  }
  const sizeOf = ({ authors, handled, emptyFrom, severalFrom }: Inflow): string =>
    `${authors.size} ${handled.size} ${!emptyFrom} ${!severalFrom}`;
  const changed = new Set(agents.keys());
  for (const name of changed) {
    changed.delete(name);
    for (const route of graph.routesOf(name)) {
      for (const target of route.targets) {
        const inflow = inflows.get(target) as Inflow;
        const before = sizeOf(inflow);
        deliver(graph.agent(name), inflows.get(name) as Inflow, route, inflow);
        if (sizeOf(inflow) !== before) changed.add(target);
      }
    }
  }
  return inflows;
}

function deliver(
  { name, behaviour: { handles, whenEmpty }, waitFor }: Agent,
  own: Inflow,
  route: Route,
  target: Inflow,
): void {
  const authors =
    handles === 'makes' ? [name] : [...own.handled, ...(whenEmpty === 'makes' && own.emptyFrom ? [name] : [])];
  for (const author of authors) {
    target.handled.add(author);
    if (!route.rejects) target.authors.add(author);
  }
  if (!route.rejects) target.deliverers.add(name);
  const startsRound = handles === 'relays' && route.goesBack;
  if (own.emptyFrom && (startsRound || whenEmpty === 'goes on')) target.emptyFrom ??= name;
  if ((handles === 'relays' && waitFor.length > 1) || (startsRound && own.severalFrom)) target.severalFrom ??= name;
}
