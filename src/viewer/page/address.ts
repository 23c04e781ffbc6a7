// What is selected lives in the address, so that any view can be linked to.
import { useLayoutEffect, useState } from 'preact/hooks';

type Changes = Record<string, string | number | null>;

const current = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

export function useAddress(): URLSearchParams {
  const [, redraw] = useState(location.hash);
  useLayoutEffect(() => {
    const onChange = (): void => redraw(location.hash);
    addEventListener('hashchange', onChange);
    return () => removeEventListener('hashchange', onChange);
  }, []);
  return current();
}

export function linkTo(changes: Changes): string {
  const address = current();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) address.delete(name);
    else address.set(name, String(value));
  }
  // A bare # would scroll to the top.
  return `#${address.toString() || 'all'}`.replace('#all=&', '#');
}

export function goTo(changes: Changes): void {
  location.hash = linkTo(changes);
}

/** For what changes with every key that is typed, which Back should not go through. */
export function replaceAddress(changes: Changes): void {
  history.replaceState(null, '', linkTo(changes));
  dispatchEvent(new HashChangeEvent('hashchange'));
}
