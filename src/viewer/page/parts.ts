import { useEffect, useState } from 'preact/hooks';

const unpacked = new Map<number, Promise<unknown>>();
const isRead = new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));

async function unpack(part: number): Promise<unknown> {
  await isRead;
  const binary = atob(document.getElementById(`part-${part}`)?.textContent ?? '');
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

/** A part of the page's data, once it is unpacked. */
export function usePart<Value>(part: number | undefined): Value | undefined {
  const [held, hold] = useState<{ part: number; value: unknown }>();
  useEffect(() => {
    if (part === undefined) return;
    let isWanted = true;
    const pending = unpacked.get(part) ?? unpack(part);
    unpacked.set(part, pending);
    pending.then((value) => isWanted && hold({ part, value }));
    return () => {
      isWanted = false;
    };
  }, [part]);
  return held?.part === part ? (held?.value as Value) : undefined;
}
