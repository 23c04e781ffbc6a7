import { messageOf } from '../../base/errors.js';
import { asText, isObject, type Json, type JsonObject, parseJson } from '../../base/json.js';
import { clip, suggest } from '../../base/text.js';
import type { Effects } from '../../effects/effects.js';
import { callHook, type ReturnShape } from '../../effects/kinds/hook.js';
import type { McpServer } from '../../effects/mcp/mcp-server.js';
import { noteCommand } from '../../kit/commands/command.js';
import { type Definition, parsePath } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { ANY_VALUE } from '../../kit/prompt.js';
import { whyUncheckable } from '../../replies/json-schema.js';
import type { Field } from '../../syntax/fields.js';
import { isModulePath } from '../../syntax/sources.js';
import { BUILT_IN, builtInTool } from './built-in-tools.js';
import { readServer } from './mcp-tools.js';
import type { Tool } from './mind.js';
import { Mind } from './mind.js';

type ToolReturn = { output: Json; state?: Json; success?: boolean };

/** An actor's tool, and the model calls that one use of it may make. */
type ActorTool = Tool & { calls?: number };

const RETURNED: ReturnShape<ToolReturn> = {
  expected: '{output, state?, success?: boolean}',
  schema: (z) =>
    z.object({
      output: z.custom<Json>((output) => output !== undefined),
      success: z.pipe(
        z.nullish(z.boolean()),
        z.transform((success) => success ?? undefined),
      ),
    }),
};

/** An actor's own tools, and the MCP servers whose tools it has too. */
export function toolsOf(definition: Definition): { tools: ActorTool[]; servers: McpServer[] } {
  const declared = definition.scope.tools;
  const servers: McpServer[] = [];
  const tools = (definition.fields.get('tools')?.words() ?? []).flatMap((form) => {
    const field = declared.use(form.text);
    if (field?.name === 'mcp') {
      const server = readServer(field, definition);
      servers.push(server);
      definition.scope.needs.servers.push({ server, place: field.form });
      if (server.argv) noteCommand(definition, 'mcp command', server.argv, server.env);
      return [];
    }
    if (field) return declaredTool(field, definition);
    if (Object.hasOwn(BUILT_IN, form.text)) return builtInTool(form.text as keyof typeof BUILT_IN, definition);
    return (
      definition.fields.diagnostics.error(
        form,
        `There is no tool "${form.text}".${suggest(form.text, [...declared.names, ...Object.keys(BUILT_IN)])}`,
      ) ?? []
    );
  });
  const names = [...tools.map(({ name }) => name), ...servers.flatMap((server) => server.tools)];
  const twice = names.find((name, at) => names.indexOf(name) < at);
  if (twice !== undefined)
    definition.fields.error(`${definition.name} would have two tools named "${twice}". Leave one out.`);
  return { tools, servers };
}

/** The state that the tools start with. */
export function initialStateOf(
  definition: Definition,
): (context: JsonObject, effects: Effects) => Json | Promise<Json> {
  const field = definition.scope.tools.useState();
  if (field && isModulePath(parsePath(field) ?? '')) {
    const hook = definition.hookAt(field, ANY_VALUE, false);
    return (context, effects) => callHook(effects.step('state'), hook, context);
  }
  const state = field ? jsonFile(field, definition) : {};
  return () => state;
}

function declaredTool(field: Field, definition: Definition): ActorTool {
  const name = field.at(0).word()?.text ?? '';
  if (!/^[\w-]{1,64}$/.test(name) || ['respond', 'choose'].includes(name))
    field.error('A tool\'s name is up to 64 ASCII letters, digits, "_" and "-", and not respond or choose.');
  const fields = field.fields(`The tool ${name}`, 1);
  const [input, inputFile, file] = [fields.get('input'), fields.get('input-file'), fields.require('file')];
  const schema = input
    ? definition.scope.schemas.named(input)
    : inputFile
      ? jsonFile(inputFile, definition)
      : objectSchema({});
  if ((input && inputFile) || !isObject(schema) || (schema.type ?? 'object') !== 'object')
    field.error("A tool takes one (input …) or (input-file …), which is an object's schema.");
  const flaw = inputFile && isObject(schema) && whyUncheckable(schema);
  if (flaw)
    inputFile.diagnostics.warn(
      inputFile.form,
      `This is not a valid JSON Schema (${clip(flaw, 200)}), so only its types, ranges and required fields are checked. Mend it.`,
    );
  const hook = file && definition.hookAt(file, RETURNED);
  const tool: ActorTool = {
    name,
    description: fields.get('description')?.text() ?? '',
    schema: schema as JsonObject,
    confirm: fields.get('confirm')?.boolean(),
    calls: hook?.calls,
    async run(given, effects) {
      const mind = effects.shared(Mind);
      const { input } = effects.context;
      const {
        output,
        state,
        success = true,
      } = await callHook(effects, hook as NonNullable<typeof hook>, {
        arguments: given,
        state: mind.state ?? null,
        input,
        params: definition.scope.params,
      });
      if (state !== undefined) mind.state = state;
      return { output: asText(output), success };
    },
  };
  fields.finish();
  return tool;
}

function jsonFile(field: Field, { scope }: Definition): Json {
  const path = parsePath(field);
  try {
    return path === undefined ? {} : parseJson(scope.sources.read(path).text);
  } catch (error) {
    return (
      field.error(
        error instanceof SyntaxError ? `${path} is not valid JSON (${error.message}). Mend it.` : messageOf(error),
      ) ?? {}
    );
  }
}
