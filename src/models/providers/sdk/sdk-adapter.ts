// The one adapter for every language model of the AI SDK.

import type {
  APICallError,
  LanguageModelV3,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
} from '@ai-sdk/provider';
import { messageOf } from '../../../base/errors.js';
import { asText, isObject, jsonOrText } from '../../../base/json.js';
import type { Reply } from '../../../replies/reply.js';
import type { Arrival } from '../../cost/arrival.js';
import { keyVariableOf } from '../../hosts/keys.js';
import type { CallControl, Completion, Model, ModelRequest, SdkModel } from '../../model.js';
import { ModelError, modelString } from '../../model.js';
import { connectionError, noUsageError, quote, replyInError, serverOf, statusError } from '../errors/server-errors.js';
import { type Complaint, readComplaint, saysCrowded } from '../errors/server-words.js';
import { applyFinish, type Finish } from '../finish-reasons.js';
import { findPhase, splitPhases } from './sdk-phases.js';
import type { SdkData } from './sdk-request.js';
import { callOptions } from './sdk-request.js';
import { readSdkUsage } from './sdk-usage.js';
import { chooseThinking } from './think-options.js';

export const INSTALL_ADVICE = 'Install its package with npm, in a version for AI SDK 5 or 6.';

const SPECIFICATIONS = ['v2', 'v3'];

type SdkResult = Pick<LanguageModelV3GenerateResult, 'content' | 'warnings'> & Partial<LanguageModelV3GenerateResult>;

type Block = Extract<SdkResult['content'][number], { type: 'text' | 'reasoning' }>;

export async function completeWithSdk(
  given: SdkModel,
  model: Model,
  request: ModelRequest,
  { signal, onText, arrival }: CallControl,
): Promise<Completion> {
  if (!SPECIFICATIONS.includes(given.specificationVersion))
    throw new ModelError(
      `${modelString(model)} follows the AI SDK's specification ${given.specificationVersion}, and sim-agent knows ${SPECIFICATIONS.join(' and ')}. ${INSTALL_ADVICE}`,
      { isFatal: true },
    );
  const language = given as LanguageModelV3;
  const thinking = chooseThinking(language, request.options);
  const options = { ...callOptions(request, thinking), abortSignal: signal };
  let result: SdkResult;
  try {
    result = onText
      ? await collect((await language.doStream(options)).stream, onText, arrival)
      : await language.doGenerate(options);
  } catch (error) {
    const complaint = findComplaint(model, request, error);
    const { status = 0 } = complaint;
    if (status >= 400) arrival?.refuse(status);
    // An object makes its own requests, so only its error tells that an answer had begun.
    else if (status >= 200) arrival?.begin(onText !== undefined);
    const reply = complaint.status && replyInError(model, complaint);
    if (reply) return { reply, inputTokens: 0, outputTokens: 0 };
    throw asModelError(model, error, complaint, Boolean(arrival?.pieces));
  }
  if (!onText) arrival?.addWhole(result.content.map(readOutput));
  const completion = completionIn(model, result, request.tools.length > 0);
  if (thinking.warning) completion.warnings?.push(thinking.warning);
  return completion;
}

/** Puts a stream together into what a call without one gives. */
async function collect(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onText: (text: string) => void,
  arrival: Arrival | undefined,
): Promise<SdkResult> {
  arrival?.begin(true);
  const result: SdkResult = { content: [], warnings: [] };
  const open = new Map<string, Block>();
  const streamedCalls = new Set<string>();
  for await (const part of stream) {
    if (part.type === 'tool-input-start') streamedCalls.add(part.id);
    if (part.type !== 'tool-call' || !streamedCalls.has(part.toolCallId)) arrival?.add(readOutput(part));
    if (part.type === 'error') throw part.error;
    if (part.type === 'stream-start') result.warnings = part.warnings;
    else if (part.type === 'response-metadata') result.response = part;
    else if (part.type === 'finish')
      Object.assign(result, {
        usage: part.usage,
        finishReason: part.finishReason,
        providerMetadata: part.providerMetadata,
      });
    else if (part.type === 'tool-call') result.content.push(part);
    else if ('id' in part && /^(text|reasoning)-/.test(part.type)) {
      const type = part.type.startsWith('text') ? 'text' : 'reasoning';
      const block = open.get(type + part.id) ?? ({ type, text: '' } as Block);
      if (!open.has(type + part.id)) result.content.push(block);
      open.set(type + part.id, block);
      if ('delta' in part) block.text += part.delta;
      if (part.providerMetadata) block.providerMetadata = part.providerMetadata;
      if (part.type === 'text-delta' && findPhase(block) !== 'commentary') onText(part.delta);
    }
  }
  return result;
}

/** What the model put out in a part of a reply or of a stream. */
function readOutput(part: SdkResult['content'][number] | LanguageModelV3StreamPart): string {
  if (part.type === 'tool-call') return part.toolName + part.input;
  if (part.type === 'tool-input-start') return part.toolName;
  return 'delta' in part ? part.delta : 'text' in part ? part.text : '';
}

function completionIn(model: Model, result: SdkResult, hadTools: boolean): Completion {
  const tokens = readSdkUsage(result);
  const reply = applyFinish(model, replyOf(result, hadTools), { ...readFinish(result), tokens });
  if (!tokens && reply.refusal === undefined) throw noUsageError(`${model.name} at ${serverOf(model)}`);
  // Most services take no seed, and none promises to obey one.
  const warnings = result.warnings.flatMap((warning) => {
    const { feature, setting = feature } = warning as { feature?: string; setting?: string };
    return warning.type.startsWith('unsupported') && setting !== 'seed'
      ? `${modelString(model)} does not support ${setting}, so that was not sent.`
      : [];
  });
  const version = result.response?.modelId && quote(model, result.response.modelId);
  return { reply, inputTokens: 0, outputTokens: 0, ...tokens, version, warnings };
}

/** A package puts each service's reasons into its own few words, and `other` for those that it does not know. */
function readFinish({ finishReason, response }: SdkResult): Omit<Finish, 'tokens'> {
  // In the older specification, a finish reason is one word.
  const { unified = 'error', raw } =
    typeof finishReason === 'object' ? finishReason : { unified: finishReason, raw: finishReason };
  // The Responses API has a status too, which its package does not read.
  const body = isObject(response?.body) ? response.body : {};
  const isIncomplete = body.object === 'response' && (body.status ?? 'completed') !== 'completed';
  if (raw === undefined && isIncomplete) return { reason: 'error' };
  return { reason: unified === 'other' ? (raw ?? 'error') : unified, native: raw };
}

function replyOf({ content }: SdkResult, hadTools: boolean): Reply {
  const { text, phases } = splitPhases(content.filter((part) => part.type === 'text'));
  const thoughts = content.filter((part) => part.type === 'reasoning');
  const calls = content.filter((part) => part.type === 'tool-call').filter((call) => !call.providerExecuted);
  const notes = [thoughts.map((part) => part.text).join(''), ...(phases?.commentary ?? []).map((part) => part.text)];
  const thinking = notes.filter(Boolean).join('\n');
  const data: SdkData = {
    reasoning: thoughts.map(({ type, text, providerMetadata }) => ({ type, text, providerOptions: providerMetadata })),
    calls: calls.map(({ providerMetadata }) => providerMetadata ?? null),
  };
  const hasData = hadTools && calls.length > 0 && (thoughts.length > 0 || data.calls.some(Boolean));
  return {
    text,
    ...(thinking !== '' && { thinking }),
    ...(calls.length > 0 && {
      toolCalls: calls.map(({ toolName, input }) => ({
        name: toolName,
        arguments: jsonOrText(input.trim() || '{}'),
      })),
    }),
    ...((hasData || phases) && {
      providerData: JSON.parse(JSON.stringify({ ...(hasData && data), ...phases })),
    }),
  };
}

function findComplaint(model: Model, request: ModelRequest, error: unknown): Complaint {
  const {
    statusCode: status,
    responseHeaders,
    responseBody: body = '',
    message,
  } = (error ?? {}) as Partial<APICallError>;
  return readComplaint(model, request, {
    status,
    headers: new Headers(responseHeaders),
    message: asText(message) || body,
    body,
  });
}

/** The packages' errors are known by their names, since each may have its own copy of the classes. */
function asModelError(model: Model, error: unknown, complaint: Complaint, hasBegun: boolean): ModelError {
  if (error instanceof ModelError) return error;
  // Once a part of the answer has come, the request was served, whatever the error says.
  if (((complaint.status ?? 0) >= 400 && !hasBegun) || saysCrowded(complaint)) return statusError(model, complaint);
  const { name = '' } = (error ?? {}) as Partial<Error>;
  if (name === 'AI_LoadAPIKeyError')
    return new ModelError(`${modelString(model)} needs a key. Set ${keyVariableOf(model)} to it.`, { isFatal: true });
  if (/^AI_(LoadSetting|InvalidArgument|UnsupportedFunctionality)Error$/.test(name))
    return new ModelError(
      `${modelString(model)} cannot be called: ${quote(model, messageOf(error))}. Check the model's options.`,
      { isFatal: true },
    );
  return connectionError(model, 'The answer from', error instanceof Error ? error : new Error(JSON.stringify(error)));
}
