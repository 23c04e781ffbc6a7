// A message's files on their way to a model.

import { type FilePart, interleave, isImage, toDataAddress } from '../journal/files/file-ref.js';
import type { Message } from './model.js';

/** A text with its files. */
export type Said = Pick<Message, 'content' | 'parts'>;

/** More than any service counts for one image. A PDF or a sound is bounded by its bytes as well. */
const MOST_FILE_TOKENS = 50_000;

export function boundFileTokens(messages: Message[]): number {
  const files = messages.flatMap(({ parts = [] }) => parts);
  return files.reduce((sum, file) => sum + Math.max(MOST_FILE_TOKENS, isImage(file) ? 0 : file.bytes), 0);
}

/** One text after another, with their files in their places. */
export function joinSaid(pieces: (Said | string)[], separator = ''): Said {
  let content = '';
  const parts: FilePart[] = [];
  for (const [index, piece] of pieces.entries()) {
    const said = typeof piece === 'string' ? { content: piece } : piece;
    if (index > 0) content += separator;
    for (const part of said.parts ?? []) parts.push({ ...part, at: part.at + content.length });
    content += said.content;
  }
  return parts.length > 0 ? { content, parts } : { content };
}

export function onlyFiles({ parts = [] }: Said): Said {
  return { content: '', parts: parts.map((part) => ({ ...part, at: 0 })) };
}

/** Most services take files only from the user. Others' go into the user's next message, or one of their own. */
export function moveFilesToUser(messages: Message[]): Message[] {
  if (!messages.some(({ role, parts }) => parts && role !== 'user')) return messages;
  const moved: Message[] = [];
  let waiting: Said[] = [];
  for (const [index, message] of messages.entries()) {
    const { parts, ...rest } = message;
    if (message.role === 'user') moved.push({ ...rest, ...joinSaid([...waiting.splice(0), message]) });
    else moved.push(rest);
    if (parts && message.role !== 'user') waiting.push(onlyFiles(message));
    // The results of one round of tools have to stand together.
    if (waiting.length === 0 || ['user', 'tool', 'system'].includes(messages[index + 1]?.role ?? '')) continue;
    moved.push({ role: 'user', ...joinSaid(waiting) });
    waiting = [];
  }
  return moved;
}

/** As OpenAI's chat API has it. The parts need their `data`. */
export function asChatContent(said: Said): string | object[] {
  if (!said.parts) return said.content;
  return interleave(said).map((piece) => {
    if (typeof piece === 'string') return { type: 'text', text: piece };
    if (isImage(piece)) return { type: 'image_url', image_url: { url: toDataAddress(piece) } };
    if (piece.mediaType === 'application/pdf')
      return { type: 'file', file: { filename: `${piece.$file.slice(0, 12)}.pdf`, file_data: toDataAddress(piece) } };
    return {
      type: 'input_audio',
      input_audio: { data: piece.data, format: piece.mediaType === 'audio/wav' ? 'wav' : 'mp3' },
    };
  });
}
