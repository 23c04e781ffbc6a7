import { JournalError } from '../base/errors.js';
import type { Scenario } from '../journal/events.js';
import { campaign } from './campaign/campaign.js';
import { chat } from './chat.js';
import type { Driver } from './driver.js';
import { generate } from './generate.js';
import { probe } from './probe/probe.js';
import { script } from './script.js';
import { story } from './story/story.js';

const DRIVERS = { script, chat, probe, story, campaign, generate };

export function driverOf({ driver }: Scenario): Driver<unknown> {
  if (!Object.hasOwn(DRIVERS, driver))
    throw new JournalError(`This release has no driver "${driver}". Upgrade sim-agent.`);
  return DRIVERS[driver as keyof typeof DRIVERS] as Driver<unknown>;
}
