import { type Model, ModelError, type ModelRequest, modelString } from '../model.js';

/** For `(raw true)`: the messages' texts with a blank line between them, and no chat template. */
export function joinRawPrompt(model: Model, { messages, tools }: ModelRequest): string {
  const lacking = tools.length > 0 ? 'tools' : messages.some(({ parts }) => parts) ? 'files' : undefined;
  if (lacking)
    throw new ModelError(
      `${modelString(model)} has (raw true), and only a chat can have ${lacking}. Remove one of the two.`,
      {
        isFatal: true,
      },
    );
  return messages.map(({ content }) => content).join('\n\n');
}
