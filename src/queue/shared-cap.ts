import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Claim, Release } from '../effects/services.js';
import { findCap } from '../sweep/engine/sweep-budget.js';
import { keepLease, LEASE_MS, POLL_MS } from './lease.js';

// Each field of `reserved` is "DOLLARS EXPIRY". A script may run twice to the same effect.
const PRELUDE = `
local state, reserved, id, most, lease = KEYS[1], KEYS[2], ARGV[1], ARGV[2], tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function hold()
  redis.call('HSET', reserved, id, most .. ' ' .. string.format('%.0f', now + lease))
  redis.call('PEXPIRE', reserved, lease)
  return 'held'
end`;

const RESERVE = `${PRELUDE}
if redis.call('HEXISTS', reserved, id) == 1 then return hold() end
local home, held = unpack(redis.call('HMGET', state, 'homeUsd', 'heldUsd'))
local max = tonumber(ARGV[4]) - 1e-10
local spent = tonumber(ARGV[5] or home or 0) + tonumber(held or 0)
if spent >= max then return 'reached' end
local inFlight, fields = 0, redis.call('HGETALL', reserved)
for at = 2, #fields, 2 do
  local usd, expiry = string.match(fields[at], '(%S+) (%S+)')
  if tonumber(expiry) > now then inFlight = inFlight + tonumber(usd) end
end
if inFlight > 0 and spent + inFlight >= max then return 'wait' end
return hold()`;

const RENEW = `${PRELUDE}
return hold()`;

/** The cap, and for the coordinator what it has counted itself, which Redis may not have been told. */
export type CapStanding = { maxUsd: number; homeUsd?: number };

/** The reservations of all the calls in flight of one sweep, on every machine. */
export class SharedCap {
  readonly reserved: string;

  constructor(
    private readonly redis: Redis,
    private readonly state: string,
  ) {
    this.reserved = `${state}:reserved`;
  }

  /** Gives nothing once the cap is reached. `look` is asked before each attempt, and may throw to end the wait. */
  async reserve(claim: Claim, look: () => CapStanding | Promise<CapStanding>): Promise<Release | undefined> {
    const id = randomUUID();
    for (;;) {
      const { maxUsd, homeUsd } = await look();
      const pricing = claim.findPricing();
      if (pricing === 'free') return () => {};
      const [mostUsd, capUsd] = [claim.computeMostUsd(), findCap(maxUsd, pricing)];
      const answer = await this.run(RESERVE, id, mostUsd, capUsd, ...(homeUsd === undefined ? [] : [homeUsd]));
      if (answer === 'reached') return undefined;
      if (answer === 'held')
        return keepLease(
          () => this.run(RENEW, id, mostUsd),
          () => this.redis.hdel(this.reserved, id),
        );
      await claim.wait(sleep(POLL_MS));
    }
  }

  private run(script: string, id: string, mostUsd: number, ...more: number[]): Promise<unknown> {
    return this.redis.eval(script, 2, this.state, this.reserved, id, mostUsd, LEASE_MS, ...more);
  }
}
