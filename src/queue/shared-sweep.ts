import type { Redis } from 'ioredis';
import type { FileStore } from '../journal/files/file-store.js';
import type { Identity } from '../models/identity.js';
import type { SweepBudget } from '../sweep/engine/sweep-budget.js';
import { PREFIX } from './connection.js';
import type { SweepManifest } from './manifest.js';
import { SharedCap } from './shared-cap.js';
import { SharedFiles } from './shared-files.js';
import { SharedReplies } from './shared-replies.js';

// ioredis sends a command again if its answer was lost, so each script may run twice to the same effect.
// Their arguments start with the trial's number.
const PRELUDE = `
local state, journal, ended, trial = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local held = tonumber(redis.call('HGET', state, 'attempt.' .. trial))
local function setCost(cost)
  local before = redis.call('HGET', state, 'cost.' .. trial) or 0
  redis.call('HINCRBYFLOAT', state, 'heldUsd', string.format('%.12f', cost - before))
  redis.call('HSET', state, 'cost.' .. trial, cost)
end`;

const OFFER = `${PRELUDE}
if held then return end
redis.call('HSET', state, 'attempt.' .. trial, 0)
redis.call('SET', journal, ARGV[2])
setCost(ARGV[3])`;

const CLAIM = `${PRELUDE}
if not held or held > tonumber(ARGV[2]) or redis.call('HEXISTS', ended, trial) == 1 then return end
redis.call('HSET', state, 'attempt.' .. trial, ARGV[2])
return { redis.call('GET', journal) or '', redis.call('HGET', state, 'cost.' .. trial) }`;

const APPEND = `${PRELUDE}
if held ~= tonumber(ARGV[2]) then return end
local length = redis.call('STRLEN', journal)
if length < tonumber(ARGV[3]) then return length end
redis.call('SETRANGE', journal, ARGV[3], ARGV[4])
setCost(ARGV[5])
if ARGV[6] ~= '' then redis.call('HSET', ended, trial, ARGV[6]) end
return ARGV[3] + #ARGV[4]`;

const FORGET = `${PRELUDE}
if not held then return end
-- A Redis that is full goes on with a script only if that starts by freeing memory.
redis.call('DEL', journal)
setCost(0)
redis.call('HSET', state, 'homeUsd', ARGV[2])
redis.call('HDEL', state, 'attempt.' .. trial, 'cost.' .. trial)
redis.call('HDEL', ended, trial)`;

/** Workers of other releases look under this name too, and then refuse the sweep by its version. */
const MANIFEST_FIELD = 'order';

/** How a worker left a trial. A fatal fault would meet every trial on that worker. */
export type TrialEnd = { worker: string; status: string; reason: string | null; isFatal: boolean };

/** The sweeps that have a coordinator. */
export const OPEN_SWEEPS = `${PREFIX}:sweeps`;

/** One sweep's keys in Redis. Its cost is that of the trials held here, `heldUsd`, and all else, `homeUsd`. */
export class SharedSweep {
  readonly cap: SharedCap;
  readonly files: SharedFiles;
  private readonly state: string;
  private readonly ended: string;
  private readonly refused: string;
  private readonly models: string;

  constructor(
    private readonly redis: Redis,
    readonly id: string,
  ) {
    this.state = `${PREFIX}:sweep:${id}`;
    [this.ended, this.refused, this.models] = [`${this.state}:ended`, `${this.state}:refused`, `${this.state}:models`];
    this.cap = new SharedCap(redis, this.state);
    this.files = new SharedFiles(redis, this.state);
  }

  /** What was left unfinished before is tried again. */
  async forgetFaults(): Promise<void> {
    for (const [trial, { status }] of await this.endings())
      if (status !== 'completed') await this.redis.hdel(this.ended, String(trial));
    await this.redis.del(this.refused);
  }

  async open(manifest: SweepManifest, { maxUsd, spentUsd }: SweepBudget): Promise<void> {
    await Promise.all([
      this.redis.hset(this.state, { [MANIFEST_FIELD]: JSON.stringify(manifest), maxUsd, homeUsd: spentUsd }),
      this.redis.sadd(OPEN_SWEEPS, this.id),
    ]);
  }

  /** Workers then stop at their next effect. */
  async shut(): Promise<void> {
    await Promise.all([this.redis.hdel(this.state, MANIFEST_FIELD), this.redis.srem(OPEN_SWEEPS, this.id)]);
  }

  /** Gives false, and keeps all, while a trial is held here. */
  async clearIfEmpty(): Promise<boolean> {
    if ((await this.listTrials()).length > 0) return false;
    // The shared replies of an earlier coordinator's trials are under seeds that this one may not know.
    for await (const keys of this.redis.scanStream({ match: `${this.state}:replies:*`, count: 1000 }))
      if (keys.length > 0) await this.redis.del(keys);
    await this.redis.del(this.state, this.ended, this.refused, this.models, this.cap.reserved, this.files.offered);
    return true;
  }

  async listTrials(): Promise<number[]> {
    return (await this.redis.hkeys(this.state))
      .flatMap((field) => /^attempt\.(\d+)$/.exec(field)?.slice(1) ?? [])
      .map(Number);
  }

  manifest(): Promise<string | null> {
    return this.redis.hget(this.state, MANIFEST_FIELD);
  }

  /** All that decides whether a trial may go on. */
  async standing(trial: number): Promise<{ isOpen: boolean; attempt: number; maxUsd: number }> {
    const [isOpen, values] = await Promise.all([
      this.redis.hexists(this.state, MANIFEST_FIELD),
      this.redis.hmget(this.state, `attempt.${trial}`, 'maxUsd'),
    ]);
    const [attempt = 0, maxUsd = 0] = values.map(Number);
    return { isOpen: isOpen === 1, attempt, maxUsd };
  }

  async setHomeCost(costUsd: number): Promise<void> {
    await this.redis.hset(this.state, 'homeUsd', costUsd);
  }

  /** Starts a trial from this journal, unless one is held already. */
  async offer(trial: number, journal: Buffer, costUsd: number): Promise<void> {
    await this.run(OFFER, trial, journal, costUsd);
  }

  /** Shuts out attempts with lower numbers. Gives nothing if the trial is not to be run. */
  async claim(trial: number, attempt: number): Promise<{ journal: Buffer; costUsd: number } | undefined> {
    const claimed = (await this.run(CLAIM, trial, attempt)) as [Buffer, Buffer] | null;
    return claimed ? { journal: claimed[0], costUsd: Number(claimed[1].toString()) } : undefined;
  }

  /** Gives the length of the journal that Redis now has, or null if the attempt is shut out. */
  append(
    trial: number,
    attempt: number,
    offset: number,
    bytes: Buffer,
    costUsd: number,
    end?: TrialEnd,
  ): Promise<number | null> {
    return this.run(APPEND, trial, attempt, offset, bytes, costUsd, end ? JSON.stringify(end) : '') as Promise<
      number | null
    >;
  }

  async endings(): Promise<[number, TrialEnd][]> {
    return Object.entries(await this.redis.hgetall(this.ended)).map(([trial, end]) => [Number(trial), JSON.parse(end)]);
  }

  /** The files that workers made for it go into `store`. They are read after the journal, so none that it names is missed. */
  async takeJournal(trial: number, store: FileStore): Promise<Buffer | null> {
    const [journal] = await Promise.all([
      this.redis.getBuffer(this.journalKey(trial)),
      this.files.takeMade(trial, store),
    ]);
    return journal;
  }

  /** Its cost moves home in the same step. */
  async forget(trial: number, homeUsd: number): Promise<void> {
    await Promise.all([this.run(FORGET, trial, homeUsd), this.files.forgetMade(trial)]);
  }

  async refuse(worker: string, why: string): Promise<void> {
    if (await this.redis.hexists(this.state, MANIFEST_FIELD)) await this.redis.hset(this.refused, worker, why);
  }

  refusals(): Promise<Record<string, string>> {
    return this.redis.hgetall(this.refused);
  }

  /** The first identity that is given for a model stays. */
  async agreeOn(model: string, identity: Identity): Promise<Identity | undefined> {
    await this.redis.hsetnx(this.models, model, JSON.stringify(identity));
    return (await this.identities()).get(model);
  }

  async identities(): Promise<Map<string, Identity>> {
    return new Map(
      Object.entries(await this.redis.hgetall(this.models)).map(([model, identity]) => [model, JSON.parse(identity)]),
    );
  }

  /** Only trials with the same seed can make the same request. */
  openReplies(seed: number): SharedReplies {
    return new SharedReplies(this.redis, `${this.state}:replies:${seed}`);
  }

  jobId(trial: number): string {
    return `${this.id}-${trial}`;
  }

  private journalKey(trial: number): string {
    return `${this.state}:journal:${trial}`;
  }

  private run(script: string, trial: number, ...values: (string | number | Buffer)[]): Promise<unknown> {
    return this.redis.callBuffer('EVAL', script, 3, this.state, this.journalKey(trial), this.ended, trial, ...values);
  }
}
