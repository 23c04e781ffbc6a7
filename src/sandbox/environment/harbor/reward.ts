import { isObject } from '../../../base/json.js';
import { oneLine } from '../../../base/text.js';
import type { CommandVerdict } from '../../../journal/schemas/environment-event.js';

export const VERIFIER_FOLDER = '/logs/verifier';
const [JSON_FILE, TEXT_FILE] = [`${VERIFIER_FOLDER}/reward.json`, `${VERIFIER_FOLDER}/reward.txt`];
export const REWARD_FILES = [JSON_FILE, TEXT_FILE];

/** What a task's tests wrote, or why that is no reward. As in Harbor, the JSON goes first. */
export function readReward({ read = {}, stopped }: CommandVerdict): number | string {
  if (stopped === 'timeout') return 'the tests timed out';
  const text = read[JSON_FILE] ?? read[TEXT_FILE];
  if (text === undefined) return `the tests wrote no ${TEXT_FILE}`;
  const reward = JSON_FILE in read ? pickReward(text) : text.trim() === '' ? undefined : Number(text);
  return typeof reward === 'number' && Number.isFinite(reward)
    ? reward
    : `the tests wrote "${oneLine(text, 80).trim()}", where a reward is a number, or JSON with one key or the key "reward"`;
}

/** Of several, the one that is named `reward`. */
function pickReward(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    if (!isObject(value)) return value;
    return Object.keys(value).length === 1 ? Object.values(value)[0] : value.reward;
  } catch {
    return undefined;
  }
}
