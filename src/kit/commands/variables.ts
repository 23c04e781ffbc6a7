import { readVariable } from '../../models/read-options.js';
import type { Fields } from '../../syntax/fields.js';

/** `(env NAME…)`: the variables that a program or an MCP command gets even if they are secrets or come from `.env`. */
export function readEnv(fields: Fields): string[] {
  const names = fields.each('env').flatMap((field) => {
    if (field.values.length === 0) field.error('(env …) needs at least one name, like (env SEARCH_API_KEY).');
    return field.values.flatMap((_, at) => readVariable(field.at(at)) ?? []);
  });
  return [...new Set(names)];
}
