import { hashJson } from '../../base/hash.js';
import type { JsonObject } from '../../base/json.js';
import type { Environment } from '../../sandbox/environment/environment.js';
import type { EnvironmentRequest } from '../../sandbox/environment/spec.js';

/** An environment for one input, and the folder that its paths start from. */
export type PlacedRequest = { request: EnvironmentRequest; folder: string };

/** What a run knows of its environment. A replay has this too, but nothing `live`. */
export class RunEnvironment {
  request: EnvironmentRequest | undefined;
  live: Environment | undefined;
  /** How long the agents' commands and programs have taken. */
  usedMs = 0;
  private history = '';

  constructor(
    readonly folder: string,
    /** The folders that the agents see, and those that only critics do. */
    readonly mounts: { mounted: string[]; apartFolders: string[] },
  ) {}

  /** Gives a request that also covers all those before it. */
  follow(request: JsonObject): JsonObject {
    const chained = { ...request, history: this.history };
    this.history = hashJson(chained).slice(0, 16);
    return chained;
  }
}
