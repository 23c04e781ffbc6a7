import { asText, isObject, type Json } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { MessageEvent } from '../../journal/events.js';
import { describeFile, interleave, isImage, replaceFiles, toDataAddress } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';
import { Key } from '../../journal/key.js';
import type { Message } from '../../journal/message.js';
import { Spending } from '../../journal/spending.js';
import { findClass, findGiven, findScore, listEntries } from '../../journal/trial-scores.js';
import { withIds } from '../../models/conversation.js';
import { type Call, CallFold, type SourcedCall } from '../../records/runs/calls.js';
import { foldResult } from '../../records/runs/result.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { nameTrial, type ReportedTrial, readReportedTrial } from '../../records/tables/reported-trials.js';
import type { Reply } from '../../replies/reply.js';
import type { CallSettings } from '../traces/trace.js';
import { renderStrictJson } from './export-file.js';

/** `summary` is its line in the viewer's list. Its JSON comes in pieces, since each event repeats its conversation. */
type Sample = { id: string | number; summary: object; pieces: Iterable<string> };

const SUMMARY_CHARACTERS = 1000;

/** Tokens and cost by model. */
export class ModelUsages {
  private readonly byModel = new Map<string, Spending>();

  add(call: Call): void {
    if (call.kind !== 'model' && call.kind !== 'embedding') return;
    const model = call.name || 'unknown';
    const spending = this.byModel.get(model) ?? new Spending();
    this.byModel.set(model, spending);
    spending.addCharge(call, 1);
  }

  describe(): Record<string, object> {
    return Object.fromEntries([...this.byModel].map(([model, spending]) => [model, describeUsage(spending)]));
  }
}

function describeUsage(usage: Pick<Call, 'inputTokens' | 'outputTokens' | 'costUsd'>): object {
  const [input_tokens, output_tokens] = [Math.round(usage.inputTokens), Math.round(usage.outputTokens)];
  return { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens, total_cost: usage.costUsd };
}

/** One trial as a sample of Inspect's. Its usage is added to `total`. */
export function makeSample(record: SweepRecord, trial: ReportedTrial, uuid: string, total: ModelUsages): Sample {
  const { row, repeat, event } = trial;
  const fold = new CallFold();
  const run = readReportedTrial(record, trial, fold);
  const calls = fold.listAll(run);
  const transcript = new Transcript(fold, FileStore.open(run.folder), uuid, run.start.time);
  const usages = new ModelUsages();
  for (const { call } of calls) for (const each of [usages, total]) each.add(call);
  const output = showValue(foldResult(run).output);
  const model = calls.findLast(({ call }) => call.kind === 'model')?.call.name ?? '';
  const scores = record.start.scorers.flatMap(({ name }, at) => {
    const { answer, reason: explanation } = findGiven(event, at) ?? {};
    const value = findClass(event, at) ?? findScore(event, at)?.score;
    return value === undefined ? [] : [[name, { value, answer, explanation }]];
  });
  const { status, reason, taints, error } = event;
  const written = calls.some(({ call }) => call.written);
  // An id becomes part of a path in the log, which must not lead out of its folder.
  const id =
    typeof row.id === 'string'
      ? row.id.replace(/\\|\.\.(?=\/)/g, (found) => (found === '..' ? '%2E%2E' : '%5C'))
      : row.id;
  const head = {
    id,
    epoch: repeat,
    uuid,
    input: showValue(row.input),
    target: Array.isArray(row.gold) ? row.gold.map(showValue) : showValue(row.gold),
    scores: Object.fromEntries(scores),
    metadata: { ...nameTrial(record, trial), status, reason, error, taints, written },
    model_usage: usages.describe(),
    started_at: new Date(run.start.time).toISOString(),
    ...(run.end && {
      completed_at: new Date(run.end.time).toISOString(),
      total_time: (run.end.time - run.start.time) / 1000,
    }),
  };
  const problem = listEntries(event) ? undefined : (error ?? 'It is unfinished.');
  const messages = calls.flatMap((call) => transcript.listMessages(call));
  const choices = [{ message: { role: 'assistant', content: output }, stop_reason: 'stop' }];
  const sample = {
    ...head,
    messages,
    output: { model, completion: output, choices },
    error: problem && { message: problem, traceback: '', traceback_ansi: '' },
  };
  const input = clip(head.input, SUMMARY_CHARACTERS);
  const summary = { ...head, input, error: problem, completed: true, message_count: messages.length };
  return { id, summary, pieces: renderSample(sample, transcript, calls) };
}

function* renderSample(sample: object, transcript: Transcript, calls: SourcedCall[]): Generator<string> {
  yield `${renderStrictJson(sample).slice(0, -1)},"events":[`;
  let separator = '';
  for (const each of transcript.listEvents(calls)) {
    yield separator + renderStrictJson(each);
    separator = ',';
  }
  yield `],"attachments":${JSON.stringify(transcript.attachments)}}`;
}

function showValue(value: Json): string {
  return asText(replaceFiles(value, describeFile));
}

/** A trial's calls as Inspect's messages and events. */
class Transcript {
  /** Each image once, by its hash. */
  readonly attachments: Record<string, string> = {};
  private readonly shown = new Set<string>();
  /** By agent: the tool calls of its latest reply that no tool's event has taken yet. */
  private readonly asked = new Map<string, string[]>();

  constructor(
    private readonly fold: CallFold,
    private readonly files: FileStore,
    private readonly uuid: string,
    private readonly startTime: number,
  ) {}

  /** All agents' conversations stand in one list, where each message has its agent and its key. */
  listMessages(sourced: SourcedCall): object[] {
    const { agent, key, written } = sourced.call;
    const fresh = sourced.messages.filter(({ id }) => !this.shown.has(id));
    for (const { id } of fresh) this.shown.add(id);
    const sent = fresh.map((message) => ({ ...this.convertMessage(message), metadata: { agent, key } }));
    const reply = findReply(sourced);
    return reply ? [...sent, { ...this.convertReply(sourced.call, reply), metadata: { agent, key, written } }] : sent;
  }

  /** A span for each activation. The viewer would fold those of the type `agent` out of sight. */
  *listEvents(calls: SourcedCall[]): Generator<object> {
    let timestamp = new Date(this.startTime).toISOString();
    let span = '';
    const stamp = (name: string): object => ({
      uuid: `${this.uuid}-${name}`,
      span_id: span,
      timestamp,
      working_start: (Date.parse(timestamp) - this.startTime) / 1000,
    });
    for (const [at, sourced] of calls.entries()) {
      const { agent, activation, key, written, time, durationMs } = sourced.call;
      const isBeside = (other?: SourcedCall): boolean =>
        other?.call.agent === agent && other.call.activation === activation;
      timestamp = time ?? timestamp;
      if (!isBeside(calls[at - 1])) {
        span = `${this.uuid}-span-${at}`;
        yield { event: 'span_begin', ...stamp(`begin-${at}`), id: span, name: `${agent} (${activation})` };
      }
      const completed = new Date(Date.parse(timestamp) + (durationMs ?? 0)).toISOString();
      const times = { completed, working_time: (durationMs ?? 0) / 1000 };
      yield { ...this.convertCall(sourced), ...stamp(String(at)), ...times, metadata: { agent, key, written } };
      timestamp = completed;
      if (!isBeside(calls[at + 1])) yield { event: 'span_end', ...stamp(`end-${at}`), id: span };
    }
  }

  private convertCall(sourced: SourcedCall): object {
    const { call, action, event } = sourced;
    const { kind, name, prompt, reply, error } = call;
    if (action) {
      const id = this.asked.get(call.agent)?.shift() ?? call.key;
      const type = action.blocked ? 'approval' : action.invalid ? 'parsing' : 'unknown';
      const failure = error === null ? undefined : { type, message: reply };
      return { event: 'tool', id, function: name, arguments: action.arguments, result: reply, error: failure };
    }
    if (kind === 'embedding') return { event: 'info', source: 'embedding', data: { model: name, text: prompt, error } };
    if (kind === 'model') return this.convertModelCall(sourced);
    const result = event?.type === 'outcome' && isObject(event.value) ? event.value.exitCode : Number(error !== null);
    return { event: 'sandbox', action: 'exec', cmd: prompt, result, output: reply || error };
  }

  private convertModelCall(sourced: SourcedCall): object {
    const { call, event } = sourced;
    const { message, settings, seed } = event?.request ?? {};
    const { options, tools = [] } = (this.fold.settings.get(asText(settings)) ?? {}) as Partial<CallSettings>;
    const reply = findReply(sourced);
    const choices = reply ? [{ message: this.convertReply(call, reply), stop_reason: nameStop(reply) }] : [];
    this.asked.set(
      call.agent,
      listToolCalls(call, reply).map(({ id }) => id),
    );
    return {
      event: 'model',
      model: call.name,
      input: this.fold.conversations.listMessages(asText(message)).map((each) => this.convertMessage(each)),
      tools: tools.map((tool) => ({ ...tool, parameters: { ...tool.parameters, type: 'object' } })),
      tool_choice: tools.length > 0 ? 'auto' : 'none',
      config: { max_tokens: options?.maxTokens, temperature: options?.temperature, top_p: options?.topP, seed },
      output: { model: call.name, choices, completion: reply?.text ?? '', usage: describeUsage(call) },
      error: reply ? undefined : call.error,
      cache: call.reused ? 'read' : undefined,
    };
  }

  private convertReply(call: Call, reply: Reply): object {
    const { key, written, name } = call;
    const text = reply.text || (reply.refusal ?? '');
    const thought = reply.thinking && [
      { type: 'reasoning', reasoning: reply.thinking },
      { type: 'text', text },
    ];
    return {
      id: `${this.uuid}-${key}`,
      role: 'assistant',
      content: thought || text,
      source: written ? 'operator' : 'generate',
      model: written ? undefined : name,
      tool_calls: convertToolCalls(listToolCalls(call, reply)),
      metadata: written ? { written } : undefined,
    };
  }

  private convertMessage(message: MessageEvent): object {
    const { id, role, toolCalls = [], toolCallId, name } = message;
    const content = message.parts ? this.convertParts(message) : message.content;
    if (role === 'tool') return { id, role, content, tool_call_id: toolCallId, function: name };
    return { id, role, content, tool_calls: convertToolCalls(toolCalls) };
  }

  private convertParts(message: Message): object[] {
    return interleave(message).map((piece) => {
      if (typeof piece === 'string') return { type: 'text', text: piece };
      if (!isImage(piece)) return { type: 'text', text: describeFile(piece) };
      this.attachments[piece.$file] ??= toDataAddress(this.files.withData(piece));
      return { type: 'image', image: `attachment://${piece.$file}` };
    });
  }
}

function findReply({ event }: SourcedCall): Reply | undefined {
  return event?.type === 'outcome' && event.kind === 'model' ? (event.value as Reply) : undefined;
}

function listToolCalls({ key }: Call, reply: Reply | undefined): NonNullable<Message['toolCalls']> {
  return withIds(reply?.toolCalls ?? [], Key.parse(key).parent);
}

function convertToolCalls(calls: NonNullable<Message['toolCalls']>): object[] | undefined {
  if (calls.length === 0) return undefined;
  return calls.map(({ id, name, arguments: given }) => ({
    id,
    function: name,
    ...(isObject(given) ? { arguments: given } : { arguments: {}, parse_error: asText(given) }),
  }));
}

function nameStop({ refusal, filledContext, truncated, toolCalls }: Reply): string {
  if (refusal !== undefined) return 'content_filter';
  if (truncated) return filledContext ? 'model_length' : 'max_tokens';
  return toolCalls?.length ? 'tool_calls' : 'stop';
}
