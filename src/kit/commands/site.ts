// Where a critic's or a scorer's command runs: in a sandbox of its own, or in the environment.

import { resolve } from 'node:path';
import type { JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { type CommandCall, callCommand, type Tree } from '../../effects/kinds/command.js';
import { callApart } from '../../effects/kinds/environment.js';
import type { CommandResult } from '../../sandbox/backend.js';
import type { ApartCommand, OwnScript } from '../../sandbox/environment/spec.js';
import type { Fields } from '../../syntax/fields.js';
import type { Definition } from '../definition.js';
import type { Verdict } from '../json/verdict.js';
import { readCopies } from './environment.js';
import { isolationOf, needProgram, readEnvironmentMounts, readIsInEnvironment } from './isolation.js';

export interface CommandCheck {
  (context: JsonObject, effects: Effects, tree?: Tree): Promise<Verdict<'ok' | 'fail'>>;
  /** Only with `(in environment)`: gives its command. */
  inEnvironment?(context: JsonObject): ApartCommand;
}

/** How a check makes its command, and what it makes of the result. */
interface CheckRule {
  /** As far as that is known before it runs. */
  program: string | undefined;
  render(context: JsonObject): Pick<CommandCall, 'argv' | 'files' | 'planned'>;
  /** The script that it starts, unless the agents have a say in that, and the paths of its `(file …)`s. */
  findScript?(context: JsonObject): Omit<OwnScript, 'copies'> | undefined;
  judge(result: CommandResult, timeoutS: number): Verdict<'ok' | 'fail'>;
}

/** Reads the options that say where and for how long a command runs. */
export function readSite(options: Fields, definition: Definition, names: string[], rule: CheckRule): CommandCheck {
  if (!readIsInEnvironment(options, definition)) {
    options
      .each('copy')[0]
      ?.error('(copy …) is for a command that runs (in environment). Add that, or use (mount "DIR").');
    const isolation = isolationOf(definition, options);
    if (rule.program !== undefined) needProgram(definition, rule.program, isolation);
    return async (context, effects, tree) =>
      rule.judge(await callCommand(effects, { ...isolation, ...rule.render(context), tree }), isolation.timeoutS);
  }
  const { folder } = definition.scope.sources;
  const { mounts, timeoutS } = readEnvironmentMounts(definition, options);
  definition.scope.needs.apartMounts.push(...mounts.map((mount) => mount.folder));
  const listCopies = readCopies(options, (field) => definition.textTemplate(field, names));
  definition.scope.needs.apartCopies.push((context) =>
    listCopies(context).map(({ source }) => resolve(folder, source)),
  );
  const find = (context: JsonObject): OwnScript | undefined => {
    const started = rule.findScript?.(context);
    return (
      started && {
        ...started,
        copies: listCopies(context).map((copy) => ({ ...copy, source: resolve(folder, copy.source) })),
      }
    );
  };
  definition.scope.needs.apartScripts.push({ owner: definition.name, find });
  const describe = (context: JsonObject): ApartCommand => {
    const { argv, files } = rule.render(context);
    return { argv, copies: listCopies(context), files, mounted: mounts.map(({ path }) => path), timeoutS };
  };
  const check: CommandCheck = async (context, effects) =>
    rule.judge(await callApart(effects, describe(context), folder, find(context)), timeoutS);
  return Object.assign(check, { inEnvironment: describe });
}
