import { SimAgent } from 'sim-agent';
import { stringify } from 'yaml';
import { hook, study } from './study.ts';

/** Calls the tools that its last prompt lists as JSON, one after the other, and then replies with what it was told. */
export function obedient({ messages, tools, schema }) {
  if (schema?.properties?.status)
    return JSON.stringify({
      status: /hold\? yes/.test(messages.at(-1).content) ? 'ok' : 'fail',
      critique: 'it did not',
    });
  const at = messages.findLastIndex(({ role }) => role === 'user');
  const results = messages.slice(at).filter(({ role }) => role === 'tool');
  const { content } = messages[at];
  const next = content.startsWith('[[') && tools.length > 0 && JSON.parse(content)[results.length];
  return next
    ? { toolCalls: [{ name: next[0], arguments: next[1] }] }
    : `done: ${results.map((result) => result.content).join(' | ') || content}`;
}

export const calls = (...pairs) => ({ cli_input: JSON.stringify(pairs) });
export const PAIN = {
  source: 'proprioception',
  content: 'pain_signal',
  metadata: { pain_type: 'burn', intensity: 0.8 },
};

/** An actor whose tools need no sandbox. */
export function subject({ actor = '', top = '', tools = 'shell count broken pay memory_recall', files = {} } = {}) {
  const folder = study({
    'plan.sexpr': `(system (model default "function:model.mjs") (schema Line (command string)) (state-file "state.json") ${top}
      (tool shell (input Line) (file "echo.mjs")) (tool count (file "count.mjs")) (tool broken (file "broken.mjs")) (tool pay (file "count.mjs") (confirm true))
      (entry A) (agent A (role actor) (tools ${tools}) ${actor}))`,
    'model.mjs': hook(obedient),
    'state.json': '{"count": 0}',
    'echo.mjs': hook('(call) => ({ output: call.arguments.command })'),
    'count.mjs': hook('({ state }) => ({ output: state.count + 1, state: { count: state.count + 1 } })'),
    'broken.mjs': hook("() => ({ output: 'out of order', success: false })"),
    ...files,
  });
  const test = async (scenario, options = {}) => {
    folder.write({ 's.yaml': typeof scenario === 'string' ? scenario : stringify(scenario) });
    const report = await SimAgent.test({
      plan: folder.path('plan.sexpr'),
      scenarios: folder.path('s.yaml'),
      journalDir: folder.path('journal'),
      ...options,
    });
    return { ...report.scenarios[0], warnings: report.warnings };
  };
  return { ...folder, test };
}
