import * as z from 'zod/mini';
import type { Json, JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import { clip, oneLine } from '../../base/text.js';
import { FileProblem, findInlineBytes, identifyWithData } from '../../journal/files/file-content.js';
import { type FilePart, makePart } from '../../journal/files/file-ref.js';
import type { Reply } from '../../replies/reply.js';
import { joinSaid } from '../message-files.js';
import type { Message, ModelOptions, ToolSpec } from '../model.js';

/** A program's request, whichever API it came in. */
export interface ChatRequest {
  model: string;
  messages: Message[];
  tools: ToolSpec[];
  toolChoice: 'auto' | 'none' | 'required' | { name: string };
  hasOneCallAtMost: boolean;
  schema: JsonObject | null;
  options: Partial<Pick<ModelOptions, 'temperature' | 'topP' | 'maxTokens' | 'stop' | 'think'>>;
  /** It only tells requests apart. A call's seed comes from the run's. */
  seed?: number;
  streams: boolean;
}

/** All of it follows from the record, so that a program which runs again sees the same. */
export interface ChatAnswer {
  id: string;
  reply: Reply;
  toolCalls: NonNullable<Message['toolCalls']>;
  inputTokens: number;
  outputTokens: number;
}

/** One API, as a server speaks it. */
export interface Protocol {
  /** Throws a `Refusal` that names what cannot be honoured. */
  read(body: Json): ChatRequest;
  whole(answer: ChatAnswer, request: ChatRequest): object;
  /** The same as server-sent events. */
  stream(answer: ChatAnswer, request: ChatRequest): string;
}

/** An error that a real service would give too, and that is the program's to handle. `code` is OpenAI's for it. */
export class Declined extends Error {
  constructor(
    message: string,
    readonly code?: 'context_length_exceeded' | 'insufficient_quota',
  ) {
    super(message);
  }
}

/** A request that this endpoint cannot honour, though a real service might. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

export const JSON_OBJECT = z.custom<JsonObject>(isObject);

/** A field that is null counts as left out. */
export function parseBody<Body>(schema: z.ZodMiniType<Body>, body: Json): Body {
  const given = isObject(body) ? Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null)) : body;
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const issue = error.issues[0] as z.core.$ZodIssue;
  if (issue.code === 'unrecognized_keys')
    throw new Refusal(`${clip(issue.keys.join(', '), 200)} cannot be honoured. Leave that out.`);
  const found = issue.path.reduce(
    (value: Json | undefined, step) => (value as JsonObject | undefined)?.[String(step)],
    given,
  );
  const what = issue.path.join('.') || 'the request';
  throw new Refusal(
    found === undefined
      ? `${what} is missing.`
      : `${what} cannot be honoured as ${oneLine(JSON.stringify(found), 120)}.`,
  );
}

/** Gives each result of a tool the name of that tool, which some providers want. */
export function withToolNames(messages: Message[]): Message[] {
  const names = new Map(messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id, name }) => [id, name])));
  return messages.map((message) =>
    message.role === 'tool' ? { ...message, name: names.get(message.toolCallId ?? '') ?? '' } : message,
  );
}

export const TEXT_PART = z.object({ type: z.literal('text'), text: z.string() });
export const TEXT_CONTENT = z.union([z.string(), z.array(TEXT_PART)]);

/** A piece of a message's content: a text, or a file as a data address or as bare base64. */
export type Piece = { text: string } | { data: string };

/** A text that follows a file starts where that stands, so the texts alone are joined by a line end. */
export function joinPieces(pieces: Piece[]): Pick<Message, 'content' | 'parts'> {
  const first = pieces.findIndex((piece) => 'text' in piece);
  return joinSaid(
    pieces.map((piece, at) =>
      'text' in piece ? (at > first ? '\n' : '') + piece.text : { content: '', parts: [readFilePiece(piece.data)] },
    ),
  );
}

function readFilePiece(data: string): FilePart {
  if (/^https?:/i.test(data)) throw new Refusal("A file's address is never fetched. Send its bytes, in base64.");
  try {
    return makePart(identifyWithData(findInlineBytes(data) ?? Buffer.from(data, 'base64')), 0);
  } catch (error) {
    throw error instanceof FileProblem ? new Refusal(`A file ${error.message}`) : error;
  }
}

export function joinedText(content: z.infer<typeof TEXT_CONTENT> | null | undefined): string {
  return Array.isArray(content) ? content.map(({ text }) => text).join('\n') : (content ?? '');
}
