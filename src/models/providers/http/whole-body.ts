import type { Arrival } from '../../cost/arrival.js';
import type { HttpResponse } from './delivery.js';

const DECODER = new TextDecoder();

/** A body's text. Its size is noted even if it is cut, since that is all there is to charge it by. */
export async function readWholeBody({ headers, body }: HttpResponse, arrival?: Arrival): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of body) chunks.push(chunk);
  } finally {
    const received = chunks.reduce((sum, { length }) => sum + length, 0);
    if (arrival) arrival.unreadBytes = Number(headers['content-length']) || received;
  }
  return DECODER.decode(Buffer.concat(chunks));
}
