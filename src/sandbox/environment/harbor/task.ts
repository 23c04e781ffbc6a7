// One task in Harbor's format, as an environment and the commands of its tests and its solution.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findStats, MAX_SOURCE_MEGABYTES, readText } from '../../../base/files.js';
import type { JsonObject } from '../../../base/json.js';
import { type ApartCommand, DEFAULT_ENVIRONMENT_LIMITS, type EnvironmentSpec } from '../spec.js';
import { REWARD_FILES, VERIFIER_FOLDER } from './reward.js';
import { fillVariables, listUnsupported, readSettings, type TaskSettings } from './task-settings.js';

export interface Task {
  instruction: string;
  metadata: JsonObject;
  environment: EnvironmentSpec;
  tests: ApartCommand;
  solution?: Pick<ApartCommand, 'argv' | 'copies' | 'variables'>;
  /** What it asks for and an environment cannot give. */
  unsupported: string[];
  unknownKeys: string[];
}

const TESTS_TIMEOUT_S = 600;
/** Lines at the top that mark a benchmark's text, so that it can be kept out of training. */
const CANARY = /^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+\s*/i;

/** It has a network only if the study allows that. */
export function loadTask(folder: string, allowsNetwork = false): Task {
  const settings = readSettings(join(folder, 'task.toml'));
  const { environment, verifier, agent, solution, metadata } = settings;
  const unsupported = listUnsupported(settings, folder, allowsNetwork);
  const files = join(folder, 'environment');
  const dockerfile = !environment.docker_image && existsSync(join(files, 'Dockerfile'));
  const hasFiles = findStats(files)?.isDirectory() && !existsSync(join(files, 'Dockerfile'));
  const text = settings.steps.length > 0 ? '' : readText(join(folder, 'instruction.md'), MAX_SOURCE_MEGABYTES);
  const runScript = (name: string, script: string): Pick<ApartCommand, 'argv' | 'copies'> => ({
    argv: ['bash', '-c', `chmod +x /${name}/${script}; /${name}/${script}`],
    copies: [{ source: join(folder, name), target: `/${name}`, isWhole: true }],
  });
  return {
    instruction: text.replace(CANARY, '').trim(),
    metadata,
    environment: {
      isTask: true,
      image: environment.docker_image,
      dockerfile: dockerfile ? join(files, 'Dockerfile') : undefined,
      copies: hasFiles ? [{ source: files, target: '.', isWhole: true }] : [],
      files: [],
      setup: listHealthChecks(settings),
      network: allowsNetwork && environment.network_mode !== 'no-network',
      workdir: environment.workdir,
      variables: fillVariables(environment.env),
      limits: {
        ...DEFAULT_ENVIRONMENT_LIMITS,
        ...(agent.timeout_sec && { timeoutS: agent.timeout_sec }),
        ...(environment.memory_mb && { memoryMb: environment.memory_mb }),
        ...(environment.storage_mb && { diskMb: environment.storage_mb }),
      },
    },
    tests: {
      ...runScript('tests', 'test.sh'),
      files: [],
      mounted: [],
      variables: fillVariables(verifier.env),
      timeoutS: verifier.timeout_sec ?? TESTS_TIMEOUT_S,
      emptied: [VERIFIER_FOLDER],
      read: REWARD_FILES,
    },
    solution: existsSync(join(folder, 'solution', 'solve.sh'))
      ? {
          ...runScript('solution', 'solve.sh'),
          variables: { DEBIAN_FRONTEND: 'noninteractive', ...fillVariables(solution.env) },
        }
      : undefined,
    unsupported,
    unknownKeys: settings.unknown,
  };
}

/** A setup that waits for the check to pass, for as long as Harbor would. */
function listHealthChecks({ environment: { healthcheck } }: TaskSettings): string[][] {
  if (!healthcheck) return [];
  const { command, start_period_sec: grace, retries, interval_sec: interval } = healthcheck;
  const script = 'end=$((SECONDS + $1)); until bash -c "$2"; do [ $SECONDS -lt $end ] || exit 1; sleep 0.5; done';
  return [['bash', '-c', script, 'healthcheck', String(Math.ceil(grace + retries * interval)), command]];
}
