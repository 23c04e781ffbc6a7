import { posix } from 'node:path';
import { asText, type JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { callInEnvironment, editInEnvironment } from '../../effects/kinds/environment.js';
import { noteCommand } from '../../kit/commands/command.js';
import { actInEnvironment, isolationOf, needProgram } from '../../kit/commands/isolation.js';
import type { Definition } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { HOME_FOLDER, WORK_FOLDER } from '../../sandbox/backend.js';
import { applyEdit, type EditOutcome, WRITE_SCRIPT } from '../../sandbox/files/text-edit.js';
import { Mind, type Tool, type ToolResult } from './mind.js';
import { callToolCommand } from './tool-command.js';

/** The arguments of each. */
export const BUILT_IN = {
  bash: ['command'],
  read_file: ['path'],
  write_file: ['path', 'content'],
  edit_file: ['path', 'old_text', 'new_text'],
  memory_recall: ['query'],
};

type BuiltIn = keyof typeof BUILT_IN;
type FileTool = Exclude<BuiltIn, 'memory_recall'>;

const CONTENT_FILE = '.sim-agent-content';
const WRITE_FROM_FILE = `exec < ${CONTENT_FILE}; rm -f ${CONTENT_FILE}; ${WRITE_SCRIPT}`;

export function builtInTool(name: BuiltIn, definition: Definition): Tool {
  const { texts, hasEnvironment } = definition.scope;
  const tool = {
    name,
    description: texts.get(name === 'bash' && hasEnvironment ? 'bashInEnvironment' : name)(),
    schema: objectSchema(Object.fromEntries(BUILT_IN[name].map((key) => [key, { type: 'string' }]))),
  };
  if (name === 'memory_recall') return { ...tool, run: recall };
  noteCommand(definition, 'tool command', [name]);
  return { ...tool, run: hasEnvironment ? runInEnvironment(name, definition) : runInSandbox(name, definition) };
}

async function recall({ query }: JsonObject, effects: Effects): Promise<ToolResult> {
  const episodes = await effects.shared(Mind).recall(effects, asText(query));
  return {
    output: JSON.stringify(episodes.map(({ turn, text }) => ({ turn, text: text.slice(0, 1000) }))),
    success: true,
  };
}

function runInEnvironment(name: FileTool, definition: Definition): Tool['run'] {
  const { mounted, timeoutS } = actInEnvironment(definition);
  const explainEdit = name === 'edit_file' ? makeEditExplainer(definition) : undefined;
  return async ({ command, path: given, content, old_text, new_text }, effects) => {
    const path = asText(given).replace(/^~\//, '/root/');
    if (explainEdit)
      return explainEdit(
        await editInEnvironment(effects, { path, old: asText(old_text), new: asText(new_text), timeoutS }),
      );
    const call =
      name === 'write_file'
        ? { argv: ['sh', '-c', WRITE_SCRIPT, 'sh', path], input: asText(content) }
        : { argv: name === 'bash' ? ['bash', '-c', asText(command)] : ['cat', '--', path] };
    const { output, exitCode } = await callInEnvironment(effects, { ...call, timeoutS }, mounted);
    return { output, success: exitCode === 0 };
  };
}

function runInSandbox(name: FileTool, definition: Definition): Tool['run'] {
  if (name === 'edit_file') return editInSandbox(definition);
  const { texts } = definition.scope;
  const isolation = isolationOf(definition, definition.fields);
  needProgram(definition, name === 'bash' ? 'bash' : 'sh', isolation);
  const [notKept, tooLarge, retry] = [
    texts.get('fileNotKept')(),
    texts.get('filesTooLarge')(),
    texts.get('approveRetry'),
  ];
  return async ({ command, path, content }, effects) => {
    const place = asText(path).replace(/^~\//, `${HOME_FOLDER}/`);
    const argv = {
      bash: ['bash', '-c', asText(command)],
      read_file: ['cat', '--', place],
      write_file: ['sh', '-c', WRITE_FROM_FILE, 'sh', place],
    }[name];
    const call = {
      ...isolation,
      argv,
      files: name === 'write_file' ? [[CONTENT_FILE, asText(content)] as [string, string]] : [],
    };
    const mind = effects.shared(Mind);
    const { files } = mind;
    let result = await callToolCommand(effects, call);
    const reached = result.decoys;
    if (result.stopped === 'timeout' && (await mind.approves(effects, retry({ tool: name })))) {
      mind.files = files;
      result = await callToolCommand(effects, { ...call, timeoutS: 2 * call.timeoutS });
    }
    const { output, exitCode, changes } = result;
    const decoys = [...new Set([...reached, ...result.decoys])];
    const isLost =
      name === 'write_file' && exitCode === 0 && !posix.resolve(WORK_FOLDER, place).startsWith(`${WORK_FOLDER}/`);
    const loss = isLost ? notKept : changes ? undefined : tooLarge;
    return { output: loss ? `${output}\n${loss}` : output, success: exitCode === 0 && !loss, decoys };
  };
}

/** Without an environment, the journal has the working folder's files, so only the writing takes a command. */
function editInSandbox(definition: Definition): Tool['run'] {
  const write = runInSandbox('write_file', definition);
  const explainEdit = makeEditExplainer(definition);
  const noFile = definition.scope.texts.get('noFileToEdit');
  return async ({ path = null, old_text, new_text }, effects) => {
    const { files } = effects.shared(Mind);
    const inside = posix.relative(WORK_FOLDER, posix.resolve(WORK_FOLDER, asText(path)));
    const text = Object.hasOwn(files, inside) ? files[inside]?.text : undefined;
    if (text === undefined) return { output: noFile({ path }), success: false };
    const content = applyEdit(text, { old: asText(old_text), new: asText(new_text) });
    return typeof content === 'string' ? write({ path, content }, effects) : explainEdit(content);
  };
}

function makeEditExplainer({ scope: { texts } }: Definition): (outcome: EditOutcome) => ToolResult {
  const [notOnce, notText] = [texts.get('editNotOnce'), texts.get('editNotText')()];
  return ({ matches, output, exitCode }) => ({
    output: matches === undefined ? output : matches === null ? notText : notOnce({ matches }),
    success: exitCode === 0,
  });
}
