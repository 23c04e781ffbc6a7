import { JournalError } from '../base/errors.js';
import type { Scenario } from '../journal/events.js';
import type { Driver } from './driver.js';
import { script } from './script.js';

const DRIVERS = { script };

export function driverOf({ driver }: Scenario): Driver<unknown> {
  if (!Object.hasOwn(DRIVERS, driver))
    throw new JournalError(`This release has no driver "${driver}". Upgrade sim-agent.`);
  return DRIVERS[driver as keyof typeof DRIVERS] as Driver<unknown>;
}
