// The workers that are alive. Redis's own clock decides, since those of machines differ.

import type { Redis } from 'ioredis';
import { PREFIX } from './connection.js';

export const HEARTBEAT_MS = 2000;
const SILENT_SECONDS = 15;
const KEY = `${PREFIX}:workers`;

export async function signIn(redis: Redis, name: string, jobs: number): Promise<void> {
  const [now] = await redis.time();
  await redis.zadd(KEY, Number(now), `${jobs} ${name}`);
}

export async function signOut(redis: Redis, name: string, jobs: number): Promise<void> {
  await redis.zrem(KEY, `${jobs} ${name}`);
}

/** Each with how many trials it can run at once. */
export async function workersOn(redis: Redis): Promise<{ name: string; jobs: number }[]> {
  const [now] = await redis.time();
  await redis.zremrangebyscore(KEY, 0, Number(now) - SILENT_SECONDS);
  return (await redis.zrange(KEY, 0, '-1')).map((entry) => ({
    name: entry.slice(entry.indexOf(' ') + 1),
    jobs: Number.parseInt(entry, 10),
  }));
}
