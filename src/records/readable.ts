import type { Json } from '../base/json.js';
import { asText, isObject } from '../base/json.js';
import { describeFile, isFileRef } from '../journal/files/file-ref.js';

/** A value as a person reads it: a field or a member on each line, and text with its own line breaks. */
export function readable(value: Json | undefined): string {
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return asText(value);
  if (isFileRef(value)) return describeFile(value);
  const entries = Object.entries(value).map(([key, member]) => {
    if (isObject(member) && Object.keys(member).join() === 'label,text')
      return `${asText(member.label)}. ${asText(member.text)}`;
    const text = member === null ? 'null' : readable(member);
    const indented = text.replaceAll('\n', '\n   ');
    if (Array.isArray(value)) return `${Number(key) + 1}) ${indented}`;
    return text.includes('\n') ? `${key}:\n   ${indented}` : `${key}: ${text}`;
  });
  return entries.join('\n');
}
