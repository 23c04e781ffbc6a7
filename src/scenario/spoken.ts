/** Words alone, so that `pay_toll` is found in "Pay toll!". */
export function spoken(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  return ` ${words?.join(' ') ?? text} `;
}
