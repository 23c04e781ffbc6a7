import { messageOf } from '../base/errors.js';
import type { Module } from '../base/modules.js';
import { normalisePath } from '../base/paths.js';
import { callProgram } from '../effects/kinds/program.js';
import type { ProgramCall } from '../effects/program/program-call.js';
import { findScripts, listFolders, noteCommand, parseArgv } from '../kit/commands/command.js';
import { actInEnvironment, MAX_TIMEOUT_S, parseTimeout, readIsInEnvironment } from '../kit/commands/isolation.js';
import { readEnv } from '../kit/commands/variables.js';
import type { Definition } from '../kit/definition.js';
import { delegating } from '../kit/tries/repeated.js';
import type { Behaviour } from '../plan/plan.js';

const DEFAULT_MAX_CALLS = 20;
const DEFAULT_TIMEOUT_S = 1800;

export function program(definition: Definition): Behaviour {
  const { fields, limits, scope } = definition;
  const command = fields.require('command');
  const argv = command ? parseArgv(command) : [];
  const inEnvironment = readIsInEnvironment(fields, definition) ? actInEnvironment(definition) : undefined;
  if (!inEnvironment) scope.needs.programFolders.push(...listFolders(argv, scope.sources));
  const call: ProgramCall = {
    argv,
    env: readEnv(fields),
    folder: scope.sources.folder,
    files: filesOf(definition, argv),
    inEnvironment,
    // An environment has its own limit, which leaves out the waits for a model.
    timeoutS: parseTimeout(fields) ?? (inEnvironment ? MAX_TIMEOUT_S : DEFAULT_TIMEOUT_S),
    maxCalls: limits.max_program_calls ?? DEFAULT_MAX_CALLS,
    forcedTool: scope.texts.get('forcedTool'),
    model: definition.model(),
    declared: scope.models.allDeclared(fields.form),
  };
  noteCommand(definition, 'program', argv, call.env);
  return delegating(definition, {
    calls: call.maxCalls,
    run: async (input, _, effects) => ({
      output: await callProgram(effects, { ...call, embedder: scope.embedder }, input),
    }),
  });
}

/** The files that it declares, and the scripts that its command names. The journal keeps them, and a resume checks them. */
function filesOf({ fields, scope: { sources } }: Definition, argv: string[]): Module['files'] {
  const filesAt = (path: string): Module['files'] =>
    sources.filesAt(normalisePath(path)).flatMap((file) => sources.module(file).files);
  const scripts = findScripts(argv, sources);
  const named = [...scripts.map((text) => ({ ...fields.form, text })), ...(fields.get('depends-on')?.words() ?? [])];
  return named.flatMap((form) => {
    try {
      return filesAt(form.text);
    } catch (error) {
      return fields.diagnostics.error(form, messageOf(error)) ?? [];
    }
  });
}
