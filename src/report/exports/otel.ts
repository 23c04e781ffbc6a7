// OTLP's JSON encoding, with the attributes of OpenTelemetry's semantic conventions for generative AI.

import { sha256 } from '../../base/hash.js';
import { asText } from '../../base/json.js';
import { VERSION } from '../../base/package.js';
import { isCall } from '../../journal/effect-kinds.js';
import { type FilePart, interleave, isImage } from '../../journal/files/file-ref.js';
import { Key } from '../../journal/key.js';
import { type Action, isToolUse } from '../../journal/percept.js';
import type { Message } from '../../models/model.js';
import { providerNamed } from '../../models/providers/providers.js';
import type { CallSettings, RunTrace, TraceEffect, TraceStep } from '../traces/trace.js';
import { replyIn, sentIn } from '../traces/trace.js';
import { answerIn } from './chat-lines.js';

type Attributes = Record<string, string | number | string[] | undefined>;

interface Span {
  id: string;
  parent?: string;
  name: string;
  isClient?: boolean;
  from: number;
  to: number;
  attributes: Attributes;
  failure?: { reason: string | null; error: string | null };
}

const [INTERNAL, CLIENT] = [1, 3];
const STATUS_ERROR = 2;
/** These are doubles even when they are whole. */
const DOUBLES = /\.(temperature|top_p|cost_usd|paid_usd)$/;
const RUN = 'run';

/** One request for a collector's `/v1/traces`, in pieces, since each span repeats its conversation. */
export function* otlpPieces(trace: RunTrace): Generator<string> {
  const traceId = sha256(`${trace.name} ${trace.time} ${trace.result.digest}`).slice(0, 32);
  const resource = JSON.stringify({ attributes: encoded({ 'service.name': 'sim-agent' }) });
  let separator = `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":${JSON.stringify({ name: 'sim-agent', version: VERSION })},"spans":[`;
  for (const { id, parent, name, isClient, from, to, attributes, failure } of spansOf(trace)) {
    const spanId = (key: string): string => sha256(traceId + key).slice(0, 16);
    yield separator +
      JSON.stringify({
        traceId,
        spanId: spanId(id),
        parentSpanId: parent && spanId(parent),
        name,
        kind: isClient ? CLIENT : INTERNAL,
        startTimeUnixNano: `${Math.round(from)}000000`,
        endTimeUnixNano: `${Math.round(to)}000000`,
        attributes: encoded({ ...attributes, 'error.type': failure?.reason ?? undefined }),
        status: failure && { code: STATUS_ERROR, message: failure.error ?? '' },
      });
    separator = ',';
  }
  yield ']}]}]}\n';
}

/** Only effects are timed, so a step lasts from its first to its last. */
function* spansOf(trace: RunTrace): Generator<Span> {
  let clock = trace.time;
  for (const [place, step] of trace.steps.entries()) {
    const { agent, effects, actions, ending } = step;
    const id = `step ${place}`;
    const from = effects.reduce((first, { time }) => Math.min(first, time), effects[0]?.time ?? clock);
    clock = effects.reduce((last, { time, durationMs }) => Math.max(last, time + durationMs), from);
    const operation = step.percept
      ? { name: 'percept', attributes: {} }
      : named('invoke_agent', 'gen_ai.agent.name', agent);
    const providers = effects.flatMap(({ call }) =>
      call ? modelIn(trace.settings[call.settings]?.model).provider : [],
    );
    const attributes = {
      ...operation.attributes,
      'gen_ai.provider.name': step.percept ? undefined : (providers[0] ?? 'sim-agent'),
      'sim_agent.activation': step.activation,
      'sim_agent.verdict': ending?.verdict,
    };
    yield {
      id,
      parent: RUN,
      name: operation.name,
      from,
      to: clock,
      attributes,
      failure: effects.find((effect) => effect.failure)?.failure,
    };
    for (const effect of effects) yield effectSpan(trace, effect, id);
    for (const [at, action] of actions.filter(isToolUse).entries()) yield toolSpan(action, at, step, id, clock);
  }
  const { status, digest, usage } = trace.result;
  const { name, attributes } = named('invoke_workflow', 'gen_ai.workflow.name', trace.plan.file ?? 'plan');
  yield {
    id: RUN,
    name,
    from: trace.time,
    to: clock,
    attributes: {
      ...attributes,
      'sim_agent.digest': digest,
      'sim_agent.status': status,
      'sim_agent.cost_usd': usage.costUsd,
      'sim_agent.paid_usd': trace.result.paid.costUsd,
    },
    failure: status === 'completed' ? undefined : trace.result,
  };
}

function effectSpan(trace: RunTrace, effect: TraceEffect, parent: string): Span {
  const { key, kind, label, time, durationMs, usage, call, failure } = effect;
  const span = { id: key, parent, from: time, to: time + durationMs, failure };
  const own = {
    'sim_agent.key': key,
    'sim_agent.reused': effect.reused,
    'sim_agent.written_by': effect.written && 'person',
    'sim_agent.cost_usd': usage?.costUsd,
  };
  if (!isCall(kind)) return { ...span, name: kind, attributes: { ...own, 'sim_agent.label': label } };
  const settings = trace.settings[call?.settings ?? -1];
  const { provider, model } = modelIn(settings?.model ?? label);
  const { name, attributes } = named(call ? 'chat' : 'embeddings', 'gen_ai.request.model', model);
  return {
    ...span,
    name,
    isClient: providerNamed(provider)?.server !== undefined,
    attributes: {
      ...attributes,
      'gen_ai.provider.name': provider,
      'gen_ai.usage.input_tokens': usage?.inputTokens,
      ...(settings && chatAttributes(trace, effect, settings)),
      ...own,
    },
  };
}

function chatAttributes(trace: RunTrace, effect: TraceEffect, { options, schema }: CallSettings): Attributes {
  const [reply, answer] = [replyIn(effect), answerIn(effect)];
  const finish = reply?.truncated ? 'length' : reply?.toolCalls ? 'tool_call' : 'stop';
  const thinking = reply?.thinking ? [{ type: 'reasoning', content: reply.thinking }] : [];
  return {
    'gen_ai.request.seed': effect.call?.seed,
    'gen_ai.request.max_tokens': options.maxTokens,
    'gen_ai.request.temperature': options.temperature,
    'gen_ai.request.top_p': options.topP,
    'gen_ai.request.stop_sequences': options.stop,
    'gen_ai.output.type': schema ? 'json' : undefined,
    'gen_ai.usage.output_tokens': effect.usage?.outputTokens,
    'gen_ai.response.finish_reasons': reply && [finish],
    'gen_ai.input.messages': JSON.stringify(
      sentIn(trace, effect).map((message) => ({ role: message.role, parts: partsOf(message) })),
    ),
    'gen_ai.output.messages':
      answer &&
      JSON.stringify([{ role: 'assistant', parts: [...thinking, ...partsOf(answer)], finish_reason: finish }]),
  };
}

function partsOf({ role, content, parts, toolCalls = [], toolCallId }: Message): object[] {
  if (role === 'tool')
    return [{ type: 'tool_call_response', id: toolCallId, response: content }, ...(parts ?? []).map(asFilePart)];
  const text =
    content === '' && toolCalls.length > 0
      ? []
      : interleave({ content, parts }).map((piece) =>
          typeof piece === 'string' ? { type: 'text', content: piece } : asFilePart(piece),
        );
  return [...text, ...toolCalls.map((call) => ({ type: 'tool_call', ...call }))];
}

/** Collectors refuse large spans, so a file goes by its hash. */
function asFilePart(part: FilePart): object {
  const modality = isImage(part) ? 'image' : part.mediaType === 'application/pdf' ? 'document' : 'audio';
  return { type: 'file', modality, mime_type: part.mediaType, file_id: part.$file };
}

/** A call that never ran has no effects, and so no time of its own. */
function toolSpan(action: Action, at: number, { effects }: TraceStep, parent: string, clock: number): Span {
  const own = effects.filter(({ key }) => Key.parse(key).numberOf('tool') === at + 1);
  const [first, last] = [own[0], own.at(-1)];
  const { name, attributes } = named('execute_tool', 'gen_ai.tool.name', action.tool);
  return {
    id: `${parent} tool ${at}`,
    parent,
    name,
    from: first?.time ?? clock,
    to: last ? last.time + last.durationMs : clock,
    attributes: {
      ...attributes,
      'gen_ai.tool.call.arguments': asText(action.arguments),
      'gen_ai.tool.call.result': action.output,
    },
    failure: action.success
      ? undefined
      : { reason: action.blocked ? 'blocked' : (action.invalid ?? 'tool_error'), error: action.output },
  };
}

function named(operation: string, attribute: string, value: string): Pick<Span, 'name' | 'attributes'> {
  return { name: `${operation} ${value}`, attributes: { 'gen_ai.operation.name': operation, [attribute]: value } };
}

function modelIn(text = ''): { provider: string; model: string } {
  const [provider = '', ...name] = text.split(':');
  return { provider, model: name.join(':') || provider };
}

function encoded(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]): object[] => {
    if (value === undefined) return [];
    if (typeof value === 'string') return [{ key, value: { stringValue: value } }];
    if (typeof value === 'number')
      return [{ key, value: DOUBLES.test(key) ? { doubleValue: value } : { intValue: String(value) } }];
    return [{ key, value: { arrayValue: { values: value.map((stringValue) => ({ stringValue })) } } }];
  });
}
