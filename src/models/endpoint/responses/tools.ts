// The tools of a request to the Responses API. A model gets each as a function with one name.

import * as z from 'zod/mini';
import type { ToolSpec } from '../../model.js';
import { refuseBuiltInTool } from '../errors.js';
import { CUSTOM, FUNCTION, keepAllowed, readCustom, readFunction } from '../openai-common.js';
import type { Backend, ChatRequest } from '../protocol.js';

const OWN_TYPES = ['function', 'custom', 'namespace', 'tool_search'];

const CALLABLE = z.discriminatedUnion('type', [
  z.extend(FUNCTION, { type: z.literal('function') }),
  z.extend(CUSTOM, { type: z.literal('custom') }),
]);

export const TOOL = z.union([
  CALLABLE,
  z.object({
    type: z.literal('namespace'),
    name: z.string(),
    description: z.nullish(z.string()),
    tools: z.array(CALLABLE),
  }),
  z.extend(z.omit(FUNCTION, { name: true }), { type: z.literal('tool_search'), execution: z.nullish(z.string()) }),
  z.pipe(
    z.object({
      type: z.string().check(z.refine((type) => !OWN_TYPES.includes(type))),
      external_web_access: z.nullish(z.boolean()),
    }),
    z.transform(({ type, external_web_access }) => ({ builtIn: type, isOffline: external_web_access === false })),
  ),
]);

export const TOOL_NAME = z.object({ name: z.string(), namespace: z.nullish(z.string()) });

export const TOOL_CHOICE = z.union([
  z.enum(['auto', 'none', 'required']),
  z.discriminatedUnion('type', [
    z.extend(TOOL_NAME, { type: z.enum(['function', 'custom']) }),
    z.object({ type: z.literal('allowed_tools'), mode: z.enum(['auto', 'required']), tools: z.array(TOOL_NAME) }),
  ]),
]);

/** A tool as the model gets it, and as the program knows it. */
export type OfferedTool = {
  spec: ToolSpec;
  name: string;
  namespace?: string;
  type: 'function' | 'custom' | 'tool_search';
};

/** `functions` is the namespace of the tools that have none. */
export function joinName({ name, namespace }: z.infer<typeof TOOL_NAME>): string {
  return namespace && namespace !== 'functions' ? `${namespace}__${name}` : name;
}

export function readTools(tools: z.infer<typeof TOOL>[], backend: Backend): OfferedTool[] {
  const offer = (tool: z.infer<typeof CALLABLE>, namespace?: string, about?: string | null): OfferedTool => {
    const spec = tool.type === 'custom' ? readCustom(tool, backend) : readFunction(tool, backend);
    const description = [about, spec.description].filter(Boolean).join('\n\n');
    const { name, type } = tool;
    return {
      spec: { ...spec, name: joinName({ name, namespace }), description },
      name,
      namespace,
      type,
    };
  };
  const offered = tools.flatMap((tool): OfferedTool | OfferedTool[] => {
    if ('builtIn' in tool) {
      // Codex offers a search without the web unasked, and works without it.
      if (tool.builtIn !== 'web_search' || !tool.isOffline) throw refuseBuiltInTool(tool.builtIn);
      backend.drop('the tool web_search');
      return [];
    }
    if (tool.type === 'tool_search') {
      // A search by the service has nothing to find, since the model is given every tool that the request has.
      if (tool.execution !== 'client') return [];
      return { spec: readFunction({ ...tool, name: tool.type }, backend), name: tool.type, type: tool.type };
    }
    return tool.type === 'namespace' ? tool.tools.map((each) => offer(each, tool.name, tool.description)) : offer(tool);
  });
  // A conversation may declare a tool again.
  return [...new Map(offered.map((tool) => [tool.spec.name, tool])).values()];
}

export function readToolChoice(
  offered: OfferedTool[],
  choice: z.infer<typeof TOOL_CHOICE> = 'auto',
): Pick<ChatRequest, 'tools' | 'toolChoice'> {
  const tools = offered.map(({ spec }) => spec);
  if (typeof choice === 'string') return { tools, toolChoice: choice };
  if (choice.type !== 'allowed_tools') return { tools, toolChoice: { name: joinName(choice) } };
  return { tools: keepAllowed(tools, choice.tools.map(joinName)), toolChoice: choice.mode };
}
