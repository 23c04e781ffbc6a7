/** Calls a user's listener. Nothing that it throws or rejects with reaches the caller. */
export function tell<Value>(listener: ((value: Value) => void) | undefined, value: Value): void {
  if (listener) (async (): Promise<void> => listener(value))().catch(() => {});
}
