import { JournalError } from '../../base/errors.js';
import { FatalStop } from '../../base/stop.js';
import { isImage } from '../../journal/files/file-ref.js';
import type { FileStore } from '../../journal/files/file-store.js';
import { addressOf } from '../../models/hosts/hosts.js';
import { type Message, type Model, modelString } from '../../models/model.js';
import { askIdentity } from '../../models/origin.js';

export function describeBlindness(model: Model): string {
  return `${modelString(model)} takes no images, as its server says. Use a model that does, or keep them from its prompts: with (hide COLUMN), or with input.question in place of the filter question.`;
}

/** The first of these models whose server says that it takes no images. One that cannot be asked is left to its call. */
export async function findBlindModel(models: Model[]): Promise<Model | undefined> {
  const all = models.flatMap((model) => [model, ...(model.fallback ? [model.fallback.model] : [])]);
  for (const model of new Set(all.filter(addressOf))) if ((await askIdentity(model))?.lacksImages) return model;
  return undefined;
}

export function hasImages(messages: Message[]): boolean {
  return messages.some(({ parts }) => parts?.some(isImage));
}

/** A tool's result names its files in its text too, which is all that a model without eyes can be told. */
export function withoutToolFiles(messages: Message[]): Message[] {
  return messages.map(({ parts, ...rest }) => (parts && rest.role !== 'tool' ? { ...rest, parts } : rest));
}

export function loadFileData(messages: Message[], files: FileStore): Message[] {
  try {
    return messages.map((message) =>
      message.parts ? { ...message, parts: message.parts.map((part) => files.withData(part)) } : message,
    );
  } catch (error) {
    throw error instanceof JournalError ? new FatalStop('journal_error', error.message) : error;
  }
}
