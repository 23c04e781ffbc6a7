// What a reply's finish reason means, whichever provider gave it. One that is not known is never a success.

import type { Reply } from '../../replies/reply.js';
import { type Model, ModelError, type Tokens } from '../model.js';
import { quote, serverOf } from './errors/server-errors.js';

type Ending = 'whole' | 'truncated' | 'refused' | 'malformed' | 'broken';

const TOOL_REASONS = ['tool_calls', 'tool_call', 'tool_use', 'function_call'];
const REASONS: Record<Ending, string> = {
  whole: `stop stop_sequence end end_turn eos eos_token complete completed ${TOOL_REASONS.join(' ')}`,
  truncated: 'length model_length max_tokens max_output_tokens model_context_window_exceeded',
  refused:
    'content_filter content_filtered refusal safety sensitive recitation blocklist prohibited_content spii image_safety guardrail_intervened',
  malformed: 'malformed_function_call malformed_tool_use unexpected_tool_call',
  broken: 'abort error network_error insufficient_system_resource timeout cancelled failed pause_turn load unload',
};
const ENDINGS = new Map(
  Object.entries(REASONS).flatMap(([ending, reasons]) => reasons.split(' ').map((each) => [each, ending as Ending])),
);

const CONTEXT_REASONS = ['model_length', 'model_context_window_exceeded'];
/** A service may stop a few tokens short of `max-tokens`. */
const SLACK_TOKENS = 16;

/** The name of a finish reason that is blank or null. */
const NO_REASON = 'none';

export interface Finish {
  /** Absent if the server has no field for it. */
  reason: string | undefined;
  /** The service's own, where a gateway or a package has put another in its place. */
  native?: string | undefined;
  tokens: Tokens | undefined;
}

/** A reply as its finish reason leaves it. Throws if that is a fault, or is not known. */
export function applyFinish(model: Model, reply: Reply, { reason, native, tokens }: Finish): Reply {
  const nativeEnding = native === undefined ? undefined : findEnding(model, native);
  // A gateway may pass a fault off as `stop`.
  const given = nativeEnding && nativeEnding !== 'whole' ? native : reason;
  if (given === undefined)
    return reply.refusal === undefined && (tokens?.outputTokens ?? 0) >= model.options.maxTokens
      ? markTruncated(reply)
      : reply;

  const [ending, name] = [findEnding(model, given), quote(model, given) || NO_REASON];
  const server = `${model.name || 'The model'} at ${serverOf(model)}`;
  if (ending === 'broken')
    throw new ModelError(`${server} broke off its answer (${name}). Check that it still runs.`, {
      retryable: true,
      tokens,
    });
  if (ending === undefined)
    throw new ModelError(
      `${server} ended its reply with the unknown finish reason "${name}", so the reply may not be whole. If that is a normal end, give the model (accept-finish ${JSON.stringify(name)}).`,
      { hasUnknownFinish: true, tokens },
    );
  if (ending === 'malformed') return { text: reply.text, malformedCall: name };
  if (ending === 'refused' || reply.refusal !== undefined)
    return { text: '', refusal: reply.refusal ?? 'its content filter stopped the reply' };
  if (ending === 'truncated')
    return { ...markTruncated(reply), ...(hasFilledContext(model, given, tokens) && { filledContext: true }) };
  if (TOOL_REASONS.includes(normalize(given)) && !reply.toolCalls && reply.text.trim() === '')
    throw new ModelError(`${server} says that the model called a tool, but sent no call. Its log may say why.`, {
      retryable: true,
      tokens,
    });
  return reply;
}

/** Ollama, llama.cpp and vLLM say `length` for both limits, so a reply that stops short of ours has met the other. */
function hasFilledContext({ options }: Model, reason: string, tokens: Tokens | undefined): boolean {
  if (CONTEXT_REASONS.includes(normalize(reason))) return true;
  // With these, the limit that was sent may not be ours.
  if (/max.?\w*tokens|n(um)?_predict/i.test(JSON.stringify([options.omit, options.body]))) return false;
  const { outputTokens = 0 } = tokens ?? {};
  return outputTokens > 0 && outputTokens < options.maxTokens - SLACK_TOKENS;
}

/** The order of a reply's fields is part of the digest. */
function markTruncated({ text, thinking, ...rest }: Reply): Reply {
  return { text, ...(thinking !== undefined && { thinking }), truncated: true, ...rest };
}

function findEnding({ acceptedFinishes = [] }: Model, reason: string): Ending | undefined {
  const name = normalize(reason);
  // Gemini's compatible endpoint gives two, like `content_filter: RECITATION`.
  const known = name.split(/: */).flatMap((part) => ENDINGS.get(part) ?? []);
  return known.at(-1) ?? (acceptedFinishes.some((each) => normalize(each) === name) ? 'whole' : undefined);
}

function normalize(reason: string): string {
  return reason.trim().toLowerCase().replaceAll('-', '_') || NO_REASON;
}
