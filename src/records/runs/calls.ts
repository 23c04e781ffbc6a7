import { asText, isObject, type JsonObject } from '../../base/json.js';
import { shellWord } from '../../base/shell.js';
import type { EffectEvent, Event, FailureEvent, MessageEvent, OutcomeEvent } from '../../journal/events.js';
import { Key } from '../../journal/key.js';
import { type Action, isToolUse } from '../../journal/percept.js';
import type { RunRecord } from '../../journal/record.js';
import type { JournalSource } from '../../journal/source.js';
import { Spending } from '../../journal/spending.js';
import { isWritten, promptText, replyText } from '../../journal/views/requests.js';
import type { Reply } from '../../replies/reply.js';
import { orderCalls } from './call-order.js';
import { Conversations } from './conversations.js';
import { readRecord } from './read-run.js';

/** One call of a model, one use of a tool, or one command. */
export type Call = {
  /** Within an inner plan, this is that plan's agent. */
  agent: string;
  activation: number;
  key: string;
  kind: 'model' | 'embedding' | 'tool' | 'command';
  /** That of the model, the tool or the program. */
  name: string;
  /** If it `continues` a call: only the messages after that call's reply. */
  prompt: string;
  reply: string;
  thinking: string | null;
  /** Why it has no reply, or how a tool or a command failed. */
  error: string | null;
  /** The key of the call whose conversation it goes on with. */
  continues: string | null;
  /** A person wrote the reply in the model's place. */
  written: boolean;
  reused: boolean;
  /** With those tries that gave no reply which count towards its run's usage. */
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  /** Its start, in ISO 8601. A tool that reached nothing outside has none. */
  time: string | null;
  durationMs: number | null;
};

/** A call with what it was made from. `messages` are those of its `prompt`. */
export type SourcedCall = { call: Call; messages: MessageEvent[]; event?: EffectEvent; action?: Action };

const KINDS: Partial<Record<string, Call['kind']>> = {
  model: 'model',
  embedding: 'embedding',
  command: 'command',
  program: 'command',
};
const ROUND = /\/round\.\d+\/model$/;
const LOST = 'No reply came before the run stopped.';

/** The answered calls that a run went by. They and their order are the same under any `--jobs`, and after a resume. */
export function listCalls(source: JournalSource): Call[] {
  const fold = new CallFold();
  return fold.listCounted(readRecord(source, (event) => fold.add(event))).map(({ call }) => call);
}

/** Takes a run's events, and then lists its calls once. */
export class CallFold {
  readonly conversations = new Conversations();
  readonly settings = new Map<string, JsonObject>();
  /** These are by key. */
  private readonly spent = new Map<string, Spending>();
  private readonly failures = new Map<string, FailureEvent>();

  add(event: Event): void {
    this.conversations.add(event);
    if (event.type === 'settings') this.settings.set(event.id, event.settings);
    else if (event.type === 'failure') this.failures.set(event.key, event);
    else if (event.type === 'resume' && event.startsOver) for (const map of [this.spent, this.failures]) map.clear();
    else if ((event.type === 'outcome' || event.type === 'unused') && event.usage) {
      const spending = this.spent.get(event.key) ?? new Spending();
      this.spent.set(event.key, spending);
      spending.addEvent(event);
    }
  }

  listCounted(record: RunRecord): SourcedCall[] {
    const calls: SourcedCall[] = [];
    const tools = new ToolUses();
    for (const event of orderCalls(record, ({ request }) =>
      this.conversations.countMessages(asText(request.message)),
    )) {
      if (event.type === 'outcome') {
        tools.addOutcome(event);
        if (KINDS[event.kind]) calls.push(this.describeEffect(event.key, event));
      } else if (event.type === 'action') calls.push(...tools.take(event.data as Action, event));
    }
    return calls;
  }

  /** Also those that failed, were lost or ran ahead, which stand last. Together they have all of the run's usage. */
  listAll(record: RunRecord): SourcedCall[] {
    const calls = this.listCounted(record);
    const listed = new Set(calls.map(({ call }) => call.key));
    for (const key of new Set([...record.effects.keys(), ...this.spent.keys()])) {
      const event = record.effects.get(key) ?? this.failures.get(key);
      if (!listed.has(key) && (!event || KINDS[event.kind])) calls.push(this.describeEffect(key, event));
    }
    return calls;
  }

  /** Of a call that was cut short, the journal may have only the key and the cost. */
  private describeEffect(key: string, event: EffectEvent | undefined): SourcedCall {
    const kind = KINDS[event?.kind ?? /\/(embedding)[.\d]*$/.exec(key)?.[1] ?? 'model'] as Call['kind'];
    const call = beginCall(key, kind, event ? [event] : []);
    const { inputTokens = 0, outputTokens = 0, costUsd = 0 } = this.spent.get(key) ?? {};
    Object.assign(call, { inputTokens, outputTokens, costUsd });
    if (!event) return { call: { ...call, error: LOST }, messages: [] };
    const { request, label = '' } = event;
    const value = event.type === 'outcome' ? event.value : undefined;
    if (event.type === 'failure') call.error = event.error;
    else [call.written, call.reused] = [isWritten(event), event.reused !== undefined];
    if (kind === 'embedding') Object.assign(call, { name: label, prompt: asText(request.text) });
    if (kind === 'command') Object.assign(call, describeCommand(event));
    if (kind !== 'model') return { call, messages: [], event };

    const reply = value as Reply | undefined;
    const { messages, continues } = this.conversations.takeTurn(key, asText(request.message), reply?.text);
    call.name = asText(this.settings.get(asText(request.settings))?.model);
    [call.prompt, call.continues] = [promptText(messages), continues];
    if (reply) {
      [call.reply, call.thinking] = [replyText(reply), reply.thinking ?? null];
      call.error = reply.refusal ?? reply.malformedCall ?? null;
    }
    return { call, messages, event };
  }
}

/** An action has no key. This counts each loop's tools as the loop does, so that a tool's effects lie below its key. */
class ToolUses {
  /** By agent: the key of the step in which it last asked for a tool. */
  private readonly loops = new Map<string, string>();
  private readonly counts = new Map<string, number>();
  private outcomes: OutcomeEvent[] = [];

  addOutcome(event: OutcomeEvent): void {
    if (ROUND.test(event.key)) this.loops.set(Key.parse(event.key).doer.agent, event.key.replace(ROUND, ''));
    this.outcomes.push(event);
  }

  take(action: Action, { agent, activation }: Pick<Call, 'agent' | 'activation'>): SourcedCall[] {
    if (!isToolUse(action)) return [];
    const loop = this.loops.get(action.agent) ?? Key.of(agent, activation).text;
    this.counts.set(loop, (this.counts.get(loop) ?? 0) + 1);
    const key = `${loop}/tool.${this.counts.get(loop)}`;
    const own = this.outcomes.splice(0).filter((event) => event.key.startsWith(`${key}/`));
    const error = action.success ? null : action.blocked ? 'blocked' : (action.invalid ?? 'failed');
    const texts = { name: action.tool, prompt: asText(action.arguments), reply: action.output, error };
    return [{ call: { ...beginCall(key, 'tool', own), ...texts }, messages: [], action }];
  }
}

/** It lasts from the first of `events` to the last. */
function beginCall(key: string, kind: Call['kind'], events: EffectEvent[]): Call {
  const { agent, activation } = Key.parse(key).doer;
  const [first, last] = [events[0], events.at(-1)];
  return {
    agent,
    activation,
    key,
    kind,
    name: '',
    prompt: '',
    reply: '',
    thinking: null,
    error: null,
    continues: null,
    written: false,
    reused: false,
    inputTokens: 0,
    outputTokens: 0,
    costUsd: 0,
    time: first ? new Date(first.time).toJSON() : null,
    durationMs: first && last ? Math.max(0, last.time - first.time + last.durationMs) : null,
  };
}

function describeCommand(event: EffectEvent): Partial<Call> {
  const { argv, input } = event.request;
  const words = Array.isArray(argv) ? argv.map(asText) : undefined;
  const line = words?.map(shellWord).join(' ') ?? event.label ?? '';
  const asked = { name: words?.[0] ?? line, prompt: input ? `${line}\n${asText(input)}` : line };
  if (event.type === 'failure') return asked;
  if (!isObject(event.value)) return { ...asked, reply: asText(event.value) };
  const { output, exitCode, stopped } = event.value;
  const error = stopped ? `stopped: ${stopped}` : exitCode ? `exit code ${exitCode}` : null;
  return { ...asked, reply: asText(output), error };
}
