import { printable } from '../base/text.js';

/** XML has no way at all to hold most control characters, or half of a surrogate pair. */
export function xmlText(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
