import { messageOf, SimAgentError } from '../base/errors.js';
import { readText, TextCollector } from '../base/files.js';
import { type Json, parseJson } from '../base/json.js';

const MAX_INPUT_MEGABYTES = 32;

export interface InputFlags {
  input?: string;
  inputFile?: string;
}

export async function readInput({ input, inputFile }: InputFlags): Promise<Json | undefined> {
  if (inputFile === undefined) return input;
  const text = inputFile === '-' ? await readStandardInput() : readText(inputFile, MAX_INPUT_MEGABYTES);
  if (text.includes('\0'))
    throw new SimAgentError(`${inputFile} is not UTF-8 text: it has a zero byte. Save it as UTF-8.`);
  // The line end with which editors close a file is no part of the input.
  if (!/\.json$/i.test(inputFile)) return text.trimEnd();
  try {
    return parseJson(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position === undefined ? '' : `:${text.slice(0, Number(position)).split('\n').length}`;
    throw new SimAgentError(
      `${inputFile}${line}: this is not valid JSON (${messageOf(error)}). Fix it, or rename it to .txt to use it as text.`,
    );
  }
}

async function readStandardInput(): Promise<string> {
  const collector = new TextCollector('Standard input', MAX_INPUT_MEGABYTES);
  for await (const chunk of process.stdin) collector.add(chunk);
  return collector.text();
}
