// What a key does while labelling. The terminal and the page share this, so it must not import Node's modules.

/** `typed` waits for Enter. `chosen` is a label's key, or a command like `b`. `refused` was entered, and is neither. */
export type Typing = { typed: string; chosen?: string; refused?: string };

/**
 * `key` is a character, `Enter` or `Backspace`. Any key that is not in `keys` begins a line, so that the rest of a word
 * is not taken for labels. So does a digit, which may begin 0.5 or 10, unless it picks one of a pair.
 */
export function typeKey(typed: string, key: string, keys: string[], isPair: boolean): Typing {
  if (key === 'Backspace') return typed === '' ? { typed, chosen: 'b' } : { typed: typed.slice(0, -1) };
  if (key === 'Enter' && typed !== '')
    return keys.includes(typed.trim()) ? { typed: '', chosen: typed.trim() } : { typed: '', refused: typed };
  if (!/^[^\p{C}]$/u.test(key) || (typed === '' && key === ' ')) return { typed };
  const lower = key.toLowerCase();
  const isAtOnce = typed === '' && keys.includes(lower) && (isPair || !/\d/.test(key));
  return isAtOnce ? { typed, chosen: lower } : { typed: typed + lower };
}

export function describeRefused(text: string): string {
  return `"${text}" is no label here, so nothing was saved.`;
}
