import { asText, type Json, type JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { describeFile, listFiles, makePart, replaceFiles } from '../../journal/files/file-ref.js';
import type { Definition } from '../../kit/definition.js';
import { countAsks, evaluatePrompt, opening, PROMPT, TEXT, withPrompt } from '../../kit/prompt.js';
import { Thread } from '../../kit/thread.js';
import type { Said } from '../../models/message-files.js';
import type { Behaviour, Move } from '../../plan/plan.js';
import { flawsOf } from '../../replies/reply.js';
import { reflectionOf } from '../worker/reflection.js';
import { guardOf } from './guard.js';
import { servedTools } from './mcp-tools.js';
import { Mind, reply, type Tool } from './mind.js';
import { ToolLoop } from './tool-loop.js';
import { initialStateOf, toolsOf } from './tools.js';

const DONE: Move = { verdict: 'done', route: 'send-to' };
const NAMES = ['memory'];
const RECENT_PAINS = 5;

export function actor(definition: Definition): Behaviour {
  const { fields, limits, scope } = definition;
  definition.route('send-to');
  const system = definition.templateOrHook('system', TEXT, NAMES);
  const prompt = definition.templateOrHook('prompt', PROMPT, NAMES);
  const hasHistory = fields.get('history')?.boolean() ?? true;
  fields.get('autonomy');
  const { tools, servers } = toolsOf(definition);
  const initialState = initialStateOf(definition);
  const guardField = fields.get('guard');
  const guard = guardField && guardOf(guardField, definition, NAMES);
  const loop = new ToolLoop(definition.model(), limits.max_tool_calls, scope.texts);
  const reflection = reflectionOf(definition, NAMES);
  const [approve, notApproved] = [scope.texts.get('approveCall'), scope.texts.get('notApproved')()];
  const callsPerTool = 1 + (guard?.calls ?? 0) + Math.max(0, ...tools.map(({ calls = 0 }) => calls));

  return {
    handles: 'makes',
    moves: [DONE],
    promptFields: ['system', 'prompt'],
    passesInputOn: !prompt,
    calls: countAsks(system, prompt) + 1 + limits.max_tool_calls * callsPerTool + (reflection?.calls ?? 0),
    toolCalls: limits.max_tool_calls,
    async activate(plain, effects) {
      const mind = effects.shared(Mind);
      const context = {
        ...plain,
        memory: { links: [...mind.memory.links.values()], pain: mind.memory.pains.slice(-RECENT_PAINS) },
      };
      if (mind.state === undefined) mind.state = await initialState(plain, effects);
      const served = await servedTools(servers, effects);
      const objection = async (
        { name, confirm }: Tool,
        given: JsonObject,
        inner: Effects,
      ): Promise<string | undefined> => {
        const reason = await guard?.objection({ tool: name, arguments: given }, context, inner);
        if (reason !== undefined || !confirm) return reason;
        return (await mind.approves(inner, approve({ tool: name, arguments: JSON.stringify(given) })))
          ? undefined
          : notApproved;
      };

      const start = await opening(system, context, effects);
      const thread = hasHistory ? effects.kept(() => new Thread()) : undefined;
      const asked = withPrompt(
        thread ? thread.after(start) : start,
        prompt ? await evaluatePrompt(prompt, context, effects) : showWhole(context.input),
      );
      const acted = await loop.run(
        asked,
        {
          tools: [...tools, ...served, ...mind.offered],
          objection,
          onAction: (action, decoys) => mind.act(effects, action, decoys),
        },
        effects,
      );
      const last = acted.reply ?? { text: '' };
      const first = { value: last.text, flaws: flawsOf(last), source: acted.reply };
      const { value, flaws, source } = reflection ? await reflection.refine(first, context, effects, start) : first;
      for (const flaw of acted.reachedLimit ? ['max_tool_calls', ...flaws] : flaws) effects.taint(flaw);
      thread?.add(asked, asText(value));
      mind.act(effects, reply(asText(value)));
      return { move: DONE, output: value, source };
    },
  };
}

function showWhole(input: Json): Said {
  const parts = listFiles(input).map((file) => makePart(file, 0));
  return parts.length > 0 ? { content: asText(replaceFiles(input, describeFile)), parts } : { content: asText(input) };
}
