import { messageOf, SimAgentError } from '../base/errors.js';
import type { Module } from '../base/modules.js';
import { loadModule } from '../base/modules.js';
import { unlessStalled } from '../base/stalls.js';
import type { RunFields } from '../journal/schemas/event-fields.js';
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

/** Loads the hooks and opens the sandbox, so that neither is found wanting after a call was paid for. */
export async function meetNeeds(needs: Needs[], options: SandboxOptions): Promise<Sandbox | undefined> {
  for (const hook of needs.flatMap(({ hooks }) => hooks)) await loadHook(hook);
  if (!needs.some(({ sandbox }) => sandbox)) return undefined;
  const sandbox = new (await import('../sandbox/sandbox.js')).Sandbox(options);
  await sandbox.origin([]).catch((error: unknown) => {
    throw error instanceof SandboxError ? new SimAgentError(error.message) : error;
  });
  return sandbox;
}

export async function loadHook(hook: Module): Promise<void> {
  try {
    await unlessStalled(loadModule(hook), () => new Error('it awaits a promise that never settles'));
  } catch (error) {
    const cause = messageOf(error).replace(/\.$/, '');
    throw new SimAgentError(`The hook ${hook.path} cannot be loaded: ${cause}. Mend that, and run it again.`, {
      cause: error,
    });
  }
}
