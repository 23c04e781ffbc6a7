// Servers agree on no codes for these faults, so they are known by their words.

const TOO_LONG =
  /context[ _-]?(length|window|size|limit)|maximum context|(prompt|input|message|request)s? (is |are )?too long|input length exceeds|reduce the length|exceeds? the maximum number of tokens|maximum model length|max_model_len|maximum prompt length/i;
const FILTERED =
  /content[ _-]?(filter|policy|management|moderation)|ResponsibleAIPolicy|flagged|data_inspection_failed/i;
const MALFORMED_CALL =
  /error parsing tool call|tool_use_failed|failed to (parse (the )?(tool|function) call|parse input at pos|call a function)|malformed_function_call/i;

export function saysTooLong(status: number, words: string): boolean {
  return [400, 413, 422, 500].includes(status) && TOO_LONG.test(words);
}

export function saysFiltered(status: number | undefined, words: string): boolean {
  return [undefined, 400, 403, 422, 451].includes(status) && FILTERED.test(words);
}

export function saysMalformedCall(words: string): boolean {
  return MALFORMED_CALL.test(words);
}

/** Gemini says so with a 400. */
export function saysBadKey(words: string): boolean {
  return /API key not valid|API_KEY_INVALID/.test(words);
}
