import { Definition, type Scope } from '../kit/definition.js';
import { AGENT_LIMITS, type Limits } from '../plan/limits.js';
import type { Agent, Behaviour } from '../plan/plan.js';
import { ROLES } from '../roles/roles.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { readLimits } from './read-limits.js';

/** An agent, and the places in the plan that made it. */
export interface Declared {
  agent: Agent;
  definition: Definition;
  nameForm: Form;
  waitFor: Form[];
}

const AGENT_NAME = /^[\p{L}\p{M}\p{N}_-]{1,64}$/u;
const ROLE_NAMES = Object.keys(ROLES) as (keyof typeof ROLES)[];

/** Stands in for a role that is unknown, so that the rest of the plan can still be checked. */
const UNKNOWN: Behaviour = {
  handles: 'makes',
  moves: [],
  calls: 0,
  activate: () => Promise.reject(new Error('no role')),
};

export function readAgents(fields: Fields, limits: Limits, scope: Scope): Map<string, Declared> {
  const declared = new Map<string, Declared>();
  const byFolder = new Map<string, string>();
  const agentFields = fields.each('agent');
  const tooMany = agentFields[limits.max_agents];
  if (tooMany) {
    tooMany.error(
      `The plan has ${agentFields.length} agents, and max_agents is ${limits.max_agents}. Remove some, or raise the limit.`,
    );
    throw fields.diagnostics.toError();
  }
  for (const field of agentFields) {
    const [nameForm] = field.values;
    if (!nameForm || nameForm.kind === 'list') {
      field.error('An agent starts with its name: (agent NAME (role …) …).');
      continue;
    }
    const name = nameForm.text;
    const folder = name.normalize().toLowerCase();
    const twin = byFolder.get(folder);
    if (!AGENT_NAME.test(name))
      fields.diagnostics.error(nameForm, 'An agent\'s name is up to 64 letters, digits, "_" and "-". Rename it.');
    else if (twin === name) fields.diagnostics.error(nameForm, `The agent "${name}" is declared twice. Rename one.`);
    else if (twin)
      fields.diagnostics.error(
        nameForm,
        `"${name}" and "${twin}" differ only by case, and would share a folder. Rename one.`,
      );
    byFolder.set(folder, name);
    const read = readAgent(field, nameForm, declared.size, limits, scope);
    if (!declared.has(name)) declared.set(name, read);
  }
  return declared;
}

function readAgent(field: Field, nameForm: Form, index: number, inherited: Limits, scope: Scope): Declared {
  const name = nameForm.text;
  const fields = field.fields(`The agent ${name}`, 1);
  const role = fields.require('role')?.choice(ROLE_NAMES);
  if (role) fields.owner = `The ${role} ${name}`;
  const limits = readLimits(fields.get('limits'), inherited, AGENT_LIMITS, "An agent's own (limits …)");
  const definition = new Definition(name, fields, limits, scope);
  const behaviour = role ? ROLES[role](definition) : UNKNOWN;

  const waitField = fields.get('wait-for');
  if (behaviour.handles === 'judges')
    waitField?.error(`A ${role} judges one packet, so it cannot be a join. Put a worker that waits before it.`);
  const waitFor = behaviour.handles === 'judges' ? [] : (waitField?.words() ?? []);
  if (role) fields.finish();

  const texts = (forms: Form[]): string[] => forms.map(({ text }) => text);
  const routes = new Map([...definition.routes].map(([route, targets]) => [route, texts(targets)]));
  const agent: Agent = {
    name,
    index,
    role: role ?? '',
    routes,
    waitFor: texts(waitFor),
    distance: 0,
    downstream: new Set(),
    behaviour,
  };
  return { agent, definition, nameForm, waitFor };
}
