const waiting = new Set<() => void>();

/** Settles as the work does, or rejects once Node has nothing left to do, when it would otherwise exit in silence. */
export function unlessStalled<Value>(work: Promise<Value>, error: () => Error): Promise<Value> {
  if (!process.listeners('beforeExit').includes(onIdle)) process.on('beforeExit', onIdle);
  return new Promise((resolve, reject) => {
    const stall = (): void => reject(error());
    waiting.add(stall);
    work.then(resolve, reject).then(() => waiting.delete(stall));
  });
}

/** Node says so again only if it had something to do in between, so this goes through its event loop. */
function onIdle(): void {
  for (const stall of waiting) setImmediate(stall);
  waiting.clear();
}
