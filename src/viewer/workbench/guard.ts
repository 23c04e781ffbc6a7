import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Any process on this machine, and any page in its browser, can send a request to loopback. */
export class Guard {
  readonly token = randomBytes(24).toString('hex');

  /** Why a request is refused, if it is. */
  findObjection({ headers, method, socket }: IncomingMessage, url: URL): string | undefined {
    // A stranger's name can be made to lead to this machine.
    if (!['127.0.0.1', 'localhost'].some((name) => headers.host === `${name}:${socket.localPort}`))
      return 'The workbench answers only at the address that it printed.';
    const [given, own] = [Buffer.from(url.searchParams.get('token') ?? ''), Buffer.from(this.token)];
    if (given.length !== own.length || !timingSafeEqual(given, own))
      return 'This needs the token of the address that "sim-agent view" printed. Open that whole address.';
    const isOtherOrigin = headers.origin === undefined ? method !== 'GET' : headers.origin !== `http://${headers.host}`;
    // A link from elsewhere may open the page itself.
    const isOtherSite = url.pathname !== '/' && !['same-origin', 'none', undefined].includes(headers['sec-fetch-site']);
    return isOtherOrigin || isOtherSite ? 'The workbench answers only its own page.' : undefined;
  }
}
