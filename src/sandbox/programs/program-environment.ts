import { listPrivateVariables, noteSecrets } from '../../base/secrets/environment.js';
import { clip, escapePattern } from '../../base/text.js';
import { turnTracingOff } from './tracing.js';

/** How a client or a service says that it has no key, without naming the variable. */
const LACKS_KEY =
  /\b40[13]\b.{0,30}(Unauthorized|Forbidden)|\b(Authentication|NoCredentials|DefaultCredentials|CredentialsProvider)Error\b|\b(no|missing|invalid) (api[ _-]?key|credentials|access token)|\bapi[ _-]?key.{0,30}\b(missing|required|must be set|not (set|found|provided))/i;

/** The variables of a program or an MCP command: ours, without those of `.env` and the secrets, unless it names them. */
export class ProgramEnvironment {
  readonly variables: NodeJS.ProcessEnv;
  /** Those that it names, and that are not set. */
  readonly unset: string[];
  private readonly withheld: string[];

  /** It gets other values for those that are `replaced`, so it never lacks them. */
  constructor({ folder, env: named = [] }: { folder: string; env?: string[] }, replaced: string[] = []) {
    noteSecrets(folder);
    const kept = listPrivateVariables(folder).filter((name) => !named.includes(name));
    this.variables = turnTracingOff(
      Object.fromEntries(Object.entries(process.env).filter(([name]) => !kept.includes(name))),
    );
    this.withheld = kept.filter((name) => !replaced.includes(name) && this.variables[name] === undefined);
    this.unset = named.filter((name) => process.env[name] === undefined && !replaced.includes(name));
  }

  /** The withheld variables that an error or a script names. */
  findNamed(text: string): string[] {
    return this.withheld.filter((name) => text.toUpperCase().includes(name.toUpperCase()) && isNamed(name, text));
  }

  /** Why a process that failed with this error may not be to blame, and the cure. `told` may have put words into its error. */
  explainFailure(error: string, told: string[] = []): string | undefined {
    const isOwn = (words: string): boolean => !told.some((text) => text.includes(words));
    const named = this.findNamed(error).filter(isOwn);
    if (named.length > 0) return describeWithheld(named);
    const lack = LACKS_KEY.exec(error)?.[0];
    return lack && isOwn(lack) ? this.suggestWithheld() : undefined;
  }

  /** For a failure that names no variable. */
  suggestWithheld(): string | undefined {
    if (this.withheld.length === 0) return undefined;
    return `It is not given ${clip(this.withheld.join(', '), 300)}. If it needs one, add (env NAME) beside its (command …), and fork.`;
  }
}

export function describeWithheld(names: string[]): string {
  return `It is not given ${names.join(', ')}, as it gets no secret and nothing from .env unasked. Add (env ${names.join(' ')}) beside its (command …), and fork.`;
}

export function describeUnset(names: string[]): string {
  return `needs ${names.join(', ')} for its (env …), which is not set. Set it, and resume.`;
}

/** A name of one word, like DEBUG, stands in many a log, so it counts only where it is used as a variable. */
function isNamed(name: string, text: string): boolean {
  const word = escapePattern(name);
  const asVariable = `["'\`]${word}["'\`]|(env\\.|\\$\\{?|[Vv]ariable:? |[Ss]et |[Mm]issing:? )${word}\\b|\\b${word}:? (is |must be |parameter )?(not set|set|unset|missing|required|unbound)`;
  // Pydantic's settings have it in lower case.
  const asSetting = `^${word.toLowerCase()}\\n +Field required`;
  return new RegExp(`${name.includes('_') ? `\\b${word}\\b` : asVariable}|${asSetting}`, 'm').test(text);
}
