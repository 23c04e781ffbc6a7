// What a rewritten plan may not add. A form that is not known to be harmless has to be its parent's, word for word.

import { oneLine } from '../base/text.js';
import type { Compiled } from '../compiler/compiled.js';
import { modelString } from '../models/model.js';
import { accountOf } from '../study/standalone.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { childOf, headOf, rootOf } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { keyword } from '../syntax/form.js';
import { applyParams } from '../syntax/params.js';
import { printForm } from '../syntax/print.js';

/** These only say who does what with text. */
const HARMLESS = new Set(
  `role entry result limits params schema input system prompt self-critic revision history output repairs samples for-each
   send-to wait-for on-ok on-fail on-repeat on-done on-proceed on-caution on-abort route times answer extract strict tie
   on-split otherwise`.split(/\s+/),
);
const SAMPLING = new Set(['temperature', 'top-p', 'max-tokens', 'stop']);
/** An agent's tools count together with what restrains them, so that a guard cannot be dropped. */
const RESTRAINTS = new Set(['tools', 'guard', 'autonomy']);

/** Why a plan's text reaches further than its parent's, if it does. It is asked before the text is compiled. */
export function newReach(parents: string[], child: string): string | undefined {
  const allowed = new Set(parents.flatMap(reachOf).map(({ key }) => key));
  const added = reachOf(child).find(({ key }) => !allowed.has(key));
  return (
    added &&
    `it has ${oneLine(printForm(added.form), 120)}, which its parent does not. A rewrite may name no new file, hook, command, tool, server, host or model`
  );
}

/** Why a compiled plan may spend more money than its parent, or in another place. */
export function newSpending({ plan: parent }: Compiled, { plan: child }: Compiled): string | undefined {
  if (child.limits.max_cost_usd > parent.limits.max_cost_usd)
    return `it raises or drops max_cost_usd, which is ${parent.limits.max_cost_usd}`;
  const known = new Set(parent.models.map(accountOf));
  const added = child.models.find((model) => !known.has(accountOf(model)));
  return added && `it calls ${modelString(added)} in a way that its parent does not`;
}

function reachOf(text: string): { form: Form; key: string }[] {
  const { root } = applyParams(rootOf(text), {}, {}, new Diagnostics());
  const fields = root.items.slice(1).filter((form) => form.kind === 'list' && !HARMLESS.has(headOf(form)));
  return fields.flatMap((form) => {
    if (headOf(form) === 'agent') return reachOfAgent(form);
    const parts =
      headOf(form) === 'model' ? form.items.slice(1).filter((item) => !SAMPLING.has(headOf(item))) : form.items;
    return { form, key: `${headOf(form)} ${parts.map(printForm).join(' ')}` };
  });
}

/** The role is part of the key, since a command that a critic runs in the sandbox would run outside it as a program. */
function reachOfAgent(agent: Form): { form: Form; key: string }[] {
  const role = keyword(childOf(agent, 'role')?.items[1]?.text ?? '');
  const fields = agent.items.slice(2).filter((form) => form.kind === 'list' && !HARMLESS.has(headOf(form)));
  const restraints = fields
    .filter((form) => RESTRAINTS.has(headOf(form)))
    .map(printForm)
    .sort()
    .join(' ');
  return fields.flatMap((form) => {
    const [, name] = form.items;
    if (headOf(form) === 'model')
      return name?.kind === 'symbol' && !name.loose ? [] : { form, key: `model ${name && printForm(name)}` };
    return { form, key: `${role} ${printForm(form)} ${restraints}` };
  });
}
