import type { JsonObject } from '../base/json.js';
import type { ModelCatalog } from '../models/declaration.js';
import type { Fields } from '../syntax/fields.js';
import type { Sources } from '../syntax/sources.js';
import { readMounts } from './commands/isolation.js';
import { DeclaredTools } from './declared-tools.js';
import type { Scope } from './definition.js';
import { Schemas } from './json/schemas.js';
import type { Texts } from './texts.js';

/** Reads what a file declares for all of its agents, or all of its scorers. */
export function readScope(
  fields: Fields,
  given: {
    sources: Sources;
    models: ModelCatalog;
    texts: Texts;
    params: JsonObject;
    names: string[];
    hasEnvironment: boolean;
  } & Partial<Pick<Scope, 'tools' | 'innerPlan'>>,
): Scope {
  return {
    tools: new DeclaredTools(),
    ...given,
    schemas: new Schemas(fields),
    mounts: readMounts(fields, given.sources),
    needs: {
      sandbox: false,
      programs: [],
      mounts: [],
      environmentMounts: [],
      apartMounts: [],
      apartCopies: [],
      apartScripts: [],
      actsInEnvironment: false,
      programFolders: [],
      serverFolders: [],
      archives: [],
      hooks: [],
      servers: [],
      commands: [],
    },
  };
}
