// The content of a program's messages, as far as the APIs have it in common.

import * as z from 'zod/mini';
import { FileProblem, findInlineBytes, identifyWithData } from '../../journal/files/file-content.js';
import { type FilePart, makePart } from '../../journal/files/file-ref.js';
import { joinSaid, type Said } from '../message-files.js';
import type { Message } from '../model.js';
import { Refusal } from './errors.js';

export const TEXT_PART = z.object({ type: z.literal('text'), text: z.string() });

/** A piece of a message's content: a text, or a file as a data address or as bare base64. */
export type Piece = { text: string } | { data: string };

/** A text that follows a file starts where that stands, so the texts alone are joined by a line end. */
export function joinPieces(pieces: Piece[]): Said {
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

/** Gives each result of a tool the name of that tool, which some providers want. */
export function withToolNames(messages: Message[]): Message[] {
  const names = new Map(messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id, name }) => [id, name])));
  return messages.map((message) =>
    message.role === 'tool' ? { ...message, name: names.get(message.toolCallId ?? '') ?? '' } : message,
  );
}
