// Reads what servers send. The SDK's own schemas refuse a whole answer for one null or one flaw in a part that is not used.

import { isDeepStrictEqual } from 'node:util';
import { asText, isObject, type Json, type JsonObject, jsonOrText } from '../../base/json.js';
import { FileProblem, identifyWithData } from '../../journal/files/file-content.js';
import { type FilePart, makePart } from '../../journal/files/file-ref.js';
import type { McpTool } from './mcp-server.js';

export function readTools({ tools }: JsonObject): McpTool[] {
  return listObjects(tools).map(({ name, description, inputSchema, annotations }) => ({
    name: asText(name),
    description: asText(description),
    parameters: readParameters(isObject(inputSchema) ? inputSchema : {}),
    ...(isObject(annotations) && annotations.readOnlyHint === true && { isReadOnly: true }),
  }));
}

/** OpenAI refuses the schema of an object that has no `properties`. */
function readParameters({ type: _, properties, required, ...others }: JsonObject): JsonObject {
  return {
    type: 'object',
    properties: isObject(properties) ? properties : {},
    ...(Array.isArray(required) && { required }),
    ...others,
  };
}

/** A model is shown a result's text and its structured content. Anything else is only named there. */
export function describeResult({ content, structuredContent = null }: JsonObject): string {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : listObjects(content);
  const texts = parts.map(describePart);
  const text = texts.join('\n');
  if (structuredContent === null || isRepeated(structuredContent, parts, texts)) return text;
  return text.trim() === '' ? asText(structuredContent) : `${text}\n${asText(structuredContent)}`;
}

/** A result's images, sounds and PDFs, to stand at this place in its text. One that no model could take is left out. */
export function listResultFiles({ content }: JsonObject, at: number): FilePart[] {
  return listObjects(content).flatMap(({ data, resource }) => {
    const base64 = isObject(resource) ? resource.blob : data;
    try {
      return typeof base64 === 'string' ? makePart(identifyWithData(Buffer.from(base64, 'base64')), at) : [];
    } catch (error) {
      if (error instanceof FileProblem) return [];
      throw error;
    }
  });
}

function describePart({ type, text, resource, uri }: JsonObject): string {
  if (type === 'text') return asText(text);
  if (type === 'resource' && isObject(resource)) return asText(resource.text ?? `[resource ${asText(resource.uri)}]`);
  return type === 'resource_link' ? `[resource ${asText(uri)}]` : `[${asText(type)}]`;
}

/** Most servers send a result in both forms, and a model would pay for both. Some wrap it, as in `{"result": …}`. */
function isRepeated(structured: Json, parts: JsonObject[], texts: string[]): boolean {
  if (texts.every((text) => text.trim() === '')) return false;
  const values = texts.map((text) => jsonOrText(text));
  const shown = [...texts, ...values, texts, values, parts];
  const fields = isObject(structured) ? Object.values(structured) : [];
  const forms = fields.length === 1 ? [structured, ...fields] : [structured];
  return forms.some((form) => shown.some((each) => isDeepStrictEqual(each, form)));
}

/** Many servers write null for a field that they mean to leave out. */
export function deleteNulls(value: unknown): void {
  if (!isObject(value)) return;
  for (const [name, field] of Object.entries(value)) {
    if (field === null) delete value[name];
    else deleteNulls(field);
  }
}

function listObjects(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}
