// An environment always has a loopback of its own, so trials never share a port, and none reaches this machine's servers.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, type Server } from 'node:net';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { oneLine } from '../../../base/text.js';
import { SandboxError } from '../../backend.js';
import { findProgram, waitForEnd } from '../../processes/process.js';
import type { Holder } from './holder.js';

/** Where slirp4netns answers for this machine's name server. */
export const NAME_SERVER = '10.0.2.3';

const LISTEN_SCRIPT = `const server = require('net').createServer();
server.listen(Number(process.argv[1]), '127.0.0.1', () => process.send('', server, () => process.exit()));`;

/** Gives a function that closes the way out. It also closes if this process dies. */
export async function openNetwork(holder: Holder): Promise<() => Promise<unknown>> {
  const program = findProgram('slirp4netns');
  if (!program) throw new SandboxError('(network true) needs slirp4netns. Get it with "apt install slirp4netns".');
  const flags = ['--configure', '--mtu=65520', '--disable-host-loopback', '--exit-fd=0', '--ready-fd=3'];
  const child = spawn(program, [...flags, String(holder.pid), 'tap0'], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
  });
  const said = text(child.stderr as Readable);
  const ended = waitForEnd(child);
  if (!Array.isArray(await Promise.race([once(child.stdio[3] as Readable, 'data'), ended])))
    throw new SandboxError(
      `slirp4netns could not give the environment a network (${oneLine(await said, 300).trim()}). It needs /dev/net/tun.`,
    );
  return () => {
    child.stdin?.destroy();
    return ended;
  };
}

/** Listens on the environment's loopback, and passes each connection to the same port here. Gives a function that stops. */
export async function forwardPort(holder: Holder, port: number): Promise<() => void> {
  // A socket stays in the network that it was made in. Root stays itself, since nobody may not be able to run Node.
  const [program = '', ...args] = [...holder.enter(['--net']), '--preserve-credentials'];
  const child = spawn(program, [...args, process.execPath, '-e', LISTEN_SCRIPT, String(port)], {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const said = text(child.stderr as Readable);
  const server = await new Promise<Server | undefined>((resolve) => {
    child.on('message', (_, handle) => resolve(handle as Server));
    child.on('error', () => resolve(undefined)).on('close', () => resolve(undefined));
  });
  if (!server)
    throw new SandboxError(`The endpoint could not be opened in the environment (${oneLine(await said, 300).trim()}).`);
  server.on('connection', (inside) => {
    const outside = connect(port, '127.0.0.1');
    inside.on('error', () => {}).on('close', () => outside.destroy());
    outside.on('error', () => inside.destroy());
    inside.pipe(outside).pipe(inside);
  });
  return () => server.close();
}
