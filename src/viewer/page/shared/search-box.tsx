import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { readAddress, replaceAddress } from './address.js';

/** What it holds is `q` in the address. Typing takes the key `resets` out of that. */
export function SearchBox({
  label,
  resets,
  onEnter,
}: {
  label: string;
  resets?: string;
  onEnter?: () => void;
}): JSX.Element {
  const box = useRef<HTMLInputElement>(null);
  const text = readAddress().get('q') ?? '';
  useLayoutEffect(() => {
    if (box.current && box.current.value !== text) box.current.value = text;
  }, [text]);
  return (
    <input
      ref={box}
      type="search"
      placeholder={label}
      aria-label={label}
      onInput={(event) => replaceAddress({ q: event.currentTarget.value || null, ...(resets && { [resets]: null }) })}
      onKeyDown={({ key }) => key === 'Enter' && onEnter?.()}
    />
  );
}
