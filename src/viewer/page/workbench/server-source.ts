import { useLayoutEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../base/errors.js';
import { isImage } from '../../../journal/files/file-ref.js';
import type { Answers } from '../../page-data.js';
import { countLoad, isLoading, type PageSource } from '../shared/source.js';

const LEAST_WAIT_MS = 1000;
const MOST_WAIT_MS = 4000;
/** After an update, the page rests so many times as long as that took, to leave the machine to the sweep. */
const REST = 10;
const LOOK_MS = 20;
const SILENT =
  'The workbench does not answer, so this page may be out of date. Run "sim-agent view" again, and open its new address.';

/** The server said no, and why. */
class Refusal extends Error {}

function locate(name: string, keys: Iterable<string[]>): string {
  return `/${name}?${new URLSearchParams([...new URLSearchParams(location.search), ...keys])}`;
}

async function request(name: string, keys: Iterable<string[]>, options: RequestInit): Promise<Response> {
  const response = await fetch(locate(name, keys), options).catch(() => Promise.reject(new Error(SILENT)));
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}

/** `records` are the keys of the address that name what is shown. */
export function makeServerSource(records: string[][], version?: string): PageSource {
  return {
    isWorkbench: true,
    version,
    ask: async (name, address, signal) => (await request(name, [...records, ...address], { signal })).json(),
    findImage: (file) =>
      isImage(file) ? locate('image', [...records, ['file', file.$file], ['type', file.mediaType]]) : undefined,
  };
}

export async function postLabel(label: { sheet: string; place: number; keys: string[] }): Promise<void> {
  await request('label', [], { method: 'POST', body: JSON.stringify(label), keepalive: true });
}

type Followed<Value> = { value?: Value; version?: string; error?: string };

/** Keeps asking while the page is visible. If the server is gone the last answer stays, and if it refuses, none does. */
export function useFollowed<Name extends 'studies' | 'opening'>(name: Name, keys: string[][]): Followed<Answers[Name]> {
  const [held, hold] = useState<Followed<Answers[Name]>>({});
  useLayoutEffect(() => {
    const control = new AbortController();
    const { signal } = control;
    let seen: string | undefined;
    const update = async (): Promise<void> => {
      try {
        const response = await request(name, [...keys, ['seen', seen ?? '']], { signal });
        if (response.status === 204) return;
        const value = await response.json();
        seen = response.headers.get('version') ?? undefined;
        hold({ value, version: seen });
      } catch (error) {
        seen = undefined;
        if (!signal.aborted)
          hold((earlier) => ({ ...(error instanceof Refusal ? {} : earlier), error: messageOf(error) }));
      }
    };
    const follow = async (): Promise<void> => {
      await countLoad(update());
      for (let tookMs = 0; !signal.aborted; ) {
        await wait(Math.min(MOST_WAIT_MS, Math.max(LEAST_WAIT_MS, REST * tookMs)));
        const began = performance.now();
        if (!document.hidden) await update();
        do await wait(LOOK_MS);
        while (isLoading() && performance.now() - began < LEAST_WAIT_MS);
        tookMs = performance.now() - began;
      }
    };
    follow();
    return () => control.abort();
  }, []);
  return held;
}

function wait(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
