import { SimAgentError } from '../base/errors.js';
import type { RunFields } from '../journal/event-fields.js';
import type { Needs } from '../plan/plan.js';
import { SandboxError } from '../sandbox/backend.js';
import type { Sandbox, SandboxOptions } from '../sandbox/sandbox.js';

/** What is not given is as it was recorded. But having no isolation has to be asked for each time. */
export function sandboxChoice(
  { sandbox, image }: SandboxOptions,
  recorded?: Pick<RunFields, 'sandbox' | 'image'>,
): SandboxOptions {
  const inherited = recorded?.sandbox === 'none' ? undefined : recorded?.sandbox;
  return { sandbox: sandbox ?? inherited ?? undefined, image: image ?? recorded?.image ?? undefined };
}

/** A sandbox that is missing is found out before any call is paid for. */
export async function openSandbox(needs: Needs[], options: SandboxOptions): Promise<Sandbox | undefined> {
  if (!needs.some(({ sandbox }) => sandbox)) return undefined;
  const sandbox = new (await import('../sandbox/sandbox.js')).Sandbox(options);
  await sandbox.origin([]).catch((error: unknown) => {
    throw error instanceof SandboxError ? new SimAgentError(error.message) : error;
  });
  return sandbox;
}
