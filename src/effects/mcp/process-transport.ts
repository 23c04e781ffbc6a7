import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../base/errors.js';
import type { Launch } from '../../sandbox/backend.js';
import { TrustedProcess } from '../../sandbox/processes/trusted-process.js';

/** How long a server has to end by itself, once its input is closed. */
const GRACE_MS = 1000;

/** MCP over standard input and output. The SDK's own ends only the process that it started, which under `npx` is not the server. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** How the server ended, if it has. */
  ending: string | undefined;
  private process: TrustedProcess | undefined;

  constructor(private readonly launch: Launch) {}

  get complaint(): string {
    return this.process?.complaint ?? '';
  }

  async start(): Promise<void> {
    const buffer = new ReadBuffer();
    this.process = new TrustedProcess(this.launch);
    this.process.child.stdout.on('data', (chunk: Buffer) => this.receive(buffer, chunk));
    void this.process.ended.then(({ how }) => {
      this.ending ??= how;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.process?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.process?.kill(), GRACE_MS);
    this.process?.child.stdin.end();
    await this.process?.ended;
    clearTimeout(timer);
  }

  private receive(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch (error) {
      this.ending = `sent too much at once (${messageOf(error)})`;
      this.process?.kill();
      return;
    }
    for (let hasMore = true; hasMore; ) {
      try {
        const message = buffer.readMessage();
        hasMore = message !== null;
        if (message) this.onmessage?.(message);
      } catch {
        // Many servers print a line of their own among the messages.
      }
    }
  }
}
