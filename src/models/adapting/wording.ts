// A request is hashed before `adapt` and `retellToolCalls` add their words, so the hash has to name those words itself.

import { hashJson } from '../../base/hash.js';
import type { Message } from '../../journal/message.js';
import type { Model, ToolSpec } from '../model.js';
import type { Adaptable } from './adapt.js';
import { adapt } from './adapt.js';
import { retellToolCalls } from './tool-history.js';

const TOOLS: ToolSpec[] = ['a', 'b'].map((name) => ({ name, description: 'd', parameters: {} }));
const CALLS = TOOLS.map(({ name }) => ({ id: name, name, arguments: {} }));
const ASKED: Message[] = [{ role: 'user', content: 'u' }];
const IN_TOOL_LOOP: Message[] = [
  { role: 'system', content: 's' },
  { role: 'assistant', content: '', toolCalls: CALLS },
  { role: 'tool', content: 't', name: 'a' },
];

/** `stored` is the wording of the requests in caches and journals that name none. It is never updated. */
const SAMPLES = {
  tools: {
    stored: '10a9d38c3f36a379',
    requests: [
      { messages: ASKED, schema: null, tools: TOOLS, options: { maxTokens: 1, toolMode: 'json' } },
      { messages: IN_TOOL_LOOP, schema: null, tools: [], options: { maxTokens: 1, toolMode: 'json' } },
    ],
  },
  requiredTool: {
    // These words came later, so every request that has them names them.
    stored: '',
    requests: [
      {
        messages: IN_TOOL_LOOP,
        schema: null,
        tools: TOOLS,
        options: { maxTokens: 1, toolMode: 'json', toolChoice: 'required' },
      },
    ],
  },
  schema: {
    stored: '1336f1086aaba214',
    requests: [ASKED, IN_TOOL_LOOP.slice(0, 1)].map((messages) => ({
      messages,
      schema: {},
      tools: [],
      options: { maxTokens: 1, jsonMode: 'prompt' as const },
    })),
  },
} satisfies Record<string, { stored: string; requests: Adaptable[] }>;

const [TOOL_WORDING, REQUIRED_WORDING, SCHEMA_WORDING] = [SAMPLES.tools, SAMPLES.requiredTool, SAMPLES.schema].map(
  ({ stored, requests }) => {
    const wording = hashJson(requests.map((request) => adapt<Adaptable>(request, false).request)).slice(0, 16);
    return wording === stored ? '' : wording;
  },
);

/** A reply that was stored for a history with the calls themselves answers the same conversation, so it still counts. */
const STORED_RETELLING = '670049ec2b05c674';
const RETELLING = hashJson(retellToolCalls({ messages: IN_TOOL_LOOP, tools: [] })).slice(0, 16);

/** Names the words that may be added to a request. Nothing, if there are none, or if they are the stored ones. */
export function identifyWording(
  { options, provider }: Model,
  { hasSchema, hasTools }: { hasSchema: boolean; hasTools: boolean },
  hasToolCalls: () => boolean,
): string | undefined {
  const { toolMode = provider.mayLackTools ? 'json' : 'native', jsonMode } = options;
  const toolWording = options.toolChoice ? REQUIRED_WORDING : TOOL_WORDING;
  const ofTools = toolWording && toolMode === 'json' && (hasTools || hasToolCalls()) ? toolWording : '';
  const ofSchema = hasSchema && (jsonMode === 'object' || jsonMode === 'prompt') ? SCHEMA_WORDING : '';
  // Bedrock's package left the results out, so what was stored from it answers another conversation.
  const isStored = RETELLING === STORED_RETELLING && provider.priceId !== 'amazon-bedrock';
  const ofHistory = !isStored && provider.server && !hasTools && hasToolCalls() ? RETELLING : '';
  return ofTools + ofSchema + ofHistory || undefined;
}
