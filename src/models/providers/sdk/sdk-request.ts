import type {
  JSONSchema7,
  LanguageModelV3CallOptions,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { isObject } from '../../../base/json.js';
import { type FilePart, interleave } from '../../../journal/files/file-ref.js';
import { retellToolCalls } from '../../adapting/tool-history.js';
import { moveFilesToUser } from '../../message-files.js';
import type { Message, ModelRequest } from '../../model.js';
import { canBeStrict, strictSchema } from '../strict-schema.js';
import type { Thinking } from './think-options.js';

/** What a package has to be given back with a reply, as its `providerData`. */
export type SdkData = {
  reasoning: { type: 'reasoning'; text: string; providerOptions?: SharedV3ProviderOptions }[];
  calls: (SharedV3ProviderOptions | null)[];
  /** What the Responses API said on the way to its answer, and the phase of that answer. */
  commentary?: { type: 'text'; text: string; providerOptions?: SharedV3ProviderOptions }[];
  answer?: SharedV3ProviderOptions;
};

export function callOptions(
  request: ModelRequest,
  { maxOutputTokens, providerOptions }: Thinking,
): LanguageModelV3CallOptions {
  const { schema, tools, options, seed } = request;
  const { jsonMode = schema && canBeStrict(schema) ? 'strict' : 'schema' } = options;
  const sent = schema && jsonMode === 'strict' ? strictSchema(schema) : jsonMode === 'schema' ? schema : null;
  return {
    prompt: moveFilesToUser(retellToolCalls(request)).flatMap(asSdkMessage),
    maxOutputTokens,
    temperature: options.temperature,
    topP: options.topP,
    topK: options.topK,
    frequencyPenalty: options.frequencyPenalty,
    presencePenalty: options.presencePenalty,
    stopSequences: options.stop,
    seed,
    responseFormat:
      schema && jsonMode !== 'prompt'
        ? { type: 'json', name: 'reply', schema: (sent as JSONSchema7 | null) ?? undefined }
        : undefined,
    tools:
      tools.length > 0
        ? tools.map(({ name, description, parameters }) => ({
            type: 'function',
            name,
            description,
            inputSchema: { type: 'object', ...parameters } as JSONSchema7,
          }))
        : undefined,
    toolChoice: tools.length > 0 && options.toolChoice ? { type: options.toolChoice } : undefined,
    providerOptions: {
      ...providerOptions,
      // Nothing may rest on what the service has stored, since a resume can come months later.
      openai: { ...providerOptions.openai, store: false, strictJsonSchema: jsonMode === 'strict' },
    },
  };
}

function asSdkMessage({
  role,
  content,
  parts: files,
  toolCalls = [],
  toolCallId = '',
  name = '',
  providerData,
}: Message): LanguageModelV3Message[] {
  if (role === 'system') return [{ role, content }];
  if (role === 'user') return [{ role, content: interleave({ content, parts: files }).map(asSdkPart) }];
  if (role === 'tool')
    return [
      {
        role,
        content: [{ type: 'tool-result', toolCallId, toolName: name, output: { type: 'text', value: content } }],
      },
    ];
  const { reasoning = [], calls = [], commentary = [], answer } = (providerData ?? {}) as Partial<SdkData>;
  const parts = [
    ...reasoning,
    ...commentary,
    // Anthropic refuses a text that is blank.
    ...(content.trim() === '' ? [] : [{ type: 'text' as const, text: content, providerOptions: answer }]),
    ...toolCalls.map((call, at) => ({
      type: 'tool-call' as const,
      toolCallId: call.id,
      toolName: call.name,
      input: isObject(call.arguments) ? call.arguments : {},
      providerOptions: calls[at] ?? undefined,
    })),
  ];
  return parts.length > 0 ? [{ role, content: parts }] : [];
}

function asSdkPart(piece: string | FilePart): LanguageModelV3TextPart | LanguageModelV3FilePart {
  if (typeof piece === 'string') return { type: 'text', text: piece };
  return { type: 'file', mediaType: piece.mediaType, data: piece.data ?? '' };
}
