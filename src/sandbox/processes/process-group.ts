import type { ChildProcess } from 'node:child_process';

/** How long a process that has left its group may keep the pipes open. */
const DRAIN_MS = 200;

/** For a child that was started `detached`. The rest of its group ends with it. Gives a function that ends it early. */
export function superviseGroup(child: ChildProcess): () => void {
  let hasExited = false;
  let timer: NodeJS.Timeout | undefined;
  const kill = (): void => {
    try {
      // Once it has gone, its number may be another process's.
      if (child.pid !== undefined && !hasExited) process.kill(-child.pid, 'SIGKILL');
    } catch {
      child.kill('SIGKILL');
    }
  };
  child.on('exit', () => {
    kill();
    hasExited = true;
    // A busy event loop may fire the timer before it has read the pipes, so it gets one more turn to do that.
    timer = setTimeout(() => setImmediate(() => child.stdio.map((stream) => stream?.destroy())), DRAIN_MS);
  });
  child.on('close', () => clearTimeout(timer));
  return kill;
}
