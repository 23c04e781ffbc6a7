import { hash } from 'node:crypto';

export function sha256(text: string | Uint8Array): string {
  return hash('sha256', text);
}

/** The order of keys counts, since a template or a model sees it. */
export function hashJson(value: unknown): string {
  // No JSON text starts with a letter s, so text needs no quoting, which would cost more than the hash.
  return sha256(typeof value === 'string' ? `s${value}` : JSON.stringify(value));
}
