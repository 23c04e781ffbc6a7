import { isIP } from 'node:net';
import type { Queue } from 'bullmq';
import type { Redis, RedisOptions } from 'ioredis';
import { codeOf, messageOf, SimAgentError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import type { TrialJob } from './manifest.js';

export const QUEUE_NAME = 'trials';
export const PREFIX = 'sim-agent';
const RECONNECT_MS = 500;
const CONNECT_TIMEOUT_MS = 10_000;

export interface Connection {
  /** Without its password. */
  url: string;
  redis: Redis;
  bullmq: typeof import('bullmq');
  jobs: Queue<TrialJob>;
  notice(text: string): void;
  close(): void;
}

export function loadQueuePackages(): Promise<[typeof import('bullmq'), { Redis: typeof Redis }]> {
  return Promise.all([import('bullmq'), import('ioredis')]).catch((error: unknown) => {
    throw codeOf(error)?.endsWith('MODULE_NOT_FOUND')
      ? new SimAgentError('A queue needs two more packages, so run "npm install bullmq ioredis".')
      : error;
  });
}

/** The first try must succeed. After that, commands wait for as long as Redis is away. */
export async function connect(
  address: string,
  notice: (text: string) => void,
  timeoutMs = CONNECT_TIMEOUT_MS,
): Promise<Connection> {
  const { url, options } = parseAddress(address);
  const [bullmq, { Redis }] = await loadQueuePackages();
  let state: 'new' | 'up' | 'away' = 'new';
  let firstError: unknown;
  const redis = new Redis({
    ...options,
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => (state === 'new' ? null : RECONNECT_MS),
  });
  redis.on('error', (error) => {
    firstError ??= error;
  });
  const deadline = setTimeout(() => redis.disconnect(), timeoutMs);
  try {
    await redis.connect();
    await redis.ping();
    if (firstError) throw firstError;
  } catch (error) {
    redis.disconnect();
    // Until Redis has accepted it, the word before the @ may be a password that lacks its colon.
    throw refusal(url.replace(/\/\/.*@/, '//'), firstError ?? error);
  } finally {
    clearTimeout(deadline);
  }
  const info = await redis.info().catch(() => '');
  if (info.includes('cluster_enabled:1')) {
    redis.disconnect();
    throw new SimAgentError(
      `Redis at ${url} is a cluster, which cannot change a trial's keys together, so give --queue a single Redis server.`,
    );
  }
  state = 'up';
  redis.on('reconnecting', () => {
    if (state === 'up') notice(`Redis at ${url} has gone. Waiting for it to come back.`);
    state = 'away';
  });
  redis.on('ready', () => {
    notice(`Redis at ${url} is back.`);
    state = 'up';
  });
  if (/maxmemory_policy:(?!noeviction)/.test(info))
    notice(`Redis at ${url} may drop replies that are paid for. Set its maxmemory-policy to noeviction.`);
  if (info.includes('aof_enabled:0'))
    notice(`If Redis at ${url} restarts, the trials under way are paid for again. Start it with --appendonly yes.`);
  // BullMQ's own check of the server would print to the console.
  const jobs = new bullmq.Queue<TrialJob>(QUEUE_NAME, {
    connection: redis,
    prefix: PREFIX,
    skipVersionCheck: true,
    streams: { events: { maxLen: 100 } },
  });
  jobs.on('error', () => {});
  return { url, redis, bullmq, jobs, notice, close: () => redis.disconnect() };
}

/** The address is never quoted, since it may hold a password. */
function parseAddress(address: string): { url: string; options: RedisOptions } {
  try {
    const { protocol, host, hostname, port, username, password, pathname, search, hash } = new URL(address.trim());
    if (/^rediss?:$/.test(protocol) && host !== '' && /^\/?\d*$/.test(pathname) && search + hash === '') {
      const name = hostname.replace(/^\[|\]$/g, '');
      const options = {
        host: name,
        port: Number(port || 6379),
        db: Number(pathname.slice(1)),
        username: decodeURIComponent(username) || undefined,
        password: decodeURIComponent(password) || process.env.REDIS_PASSWORD,
        tls: protocol === 'rediss:' ? { servername: isIP(name) ? undefined : name } : undefined,
      };
      // A lone word before the @ may be a password that lacks its colon.
      return { url: `${protocol}//${username && options.password ? `${username}@` : ''}${host}${pathname}`, options };
    }
  } catch {}
  throw new SimAgentError(
    "The queue's address is not valid, so write it as redis://HOST:PORT, with any password in the variable REDIS_PASSWORD.",
  );
}

function refusal(url: string, error: unknown): SimAgentError {
  const cause = oneLine(codeOf(error) ?? messageOf(error), 200).replace(/\.$/, '');
  const cure = 'set REDIS_PASSWORD, or give --queue redis://:PASSWORD@HOST';
  if (cause.startsWith('NOAUTH')) return new SimAgentError(`Redis at ${url} needs a password, so ${cure}.`);
  if (cause.startsWith('WRONGPASS'))
    return new SimAgentError(`Redis at ${url} refused the password, so check it, and ${cure}.`);
  if (/CERT|SIGNATURE/.test(cause))
    return new SimAgentError(
      `The certificate of Redis at ${url} is not trusted (${cause}), so check its name, and put its authority's file in NODE_EXTRA_CA_CERTS.`,
    );
  return new SimAgentError(`Cannot reach Redis at ${url} (${cause}), so start redis-server there, or correct --queue.`);
}
