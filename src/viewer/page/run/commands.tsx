import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { shellWord } from '../../../base/shell.js';
import { Command, Fold } from '../shared/widgets.js';

/** The run that the calls belong to. `why` takes it only if it has scorers. A judge's calls belong to none. */
export type Commanded = { journal: string; takesWhy: boolean; scorer?: string };

export const CommandedRun = createContext<Commanded | undefined>(undefined);

/** A page runs nothing, so it gives the commands. */
export function CallCommands({ callKey }: { callKey: string }): JSX.Element | null {
  const run = useContext(CommandedRun);
  if (!run) return null;
  const fork = `fork ${shellWord(run.journal)} --at ${shellWord(callKey)}`;
  return (
    <Fold name="commands" title={<span class="muted">{run.takesWhy ? 'Fork here, or ask why' : 'Fork here'}</span>}>
      {() => (
        <>
          <p class="label">Draw this call again, and keep those before it</p>
          <Command text={fork} />
          <p class="label">Put your own reply in its place</p>
          <Command text={`${fork} --reply-file reply.txt`} />
          {run.takesWhy && (
            <>
              <p class="label">If the trial failed, find by reruns the call that lost it</p>
              <Command
                text={`why ${shellWord(run.journal)}${run.scorer ? ` --scorer ${shellWord(run.scorer)}` : ''}`}
              />
            </>
          )}
        </>
      )}
    </Fold>
  );
}
