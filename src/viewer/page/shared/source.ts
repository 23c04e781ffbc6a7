import { createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../base/errors.js';
import type { FileRef } from '../../../journal/files/file-ref.js';
import type { Answers } from '../../page-data.js';

/** What a page asks for once it has its opening. */
export type Question = Exclude<keyof Answers, 'opening' | 'studies'>;

/** Where a page gets its data: from its own file, or from the workbench. */
export interface PageSource {
  /** Only the workbench has other records to link to, and takes labels. */
  isWorkbench: boolean;
  /** It changes when the record has. */
  version?: string;
  ask<Name extends Question>(name: Name, address: URLSearchParams, signal: AbortSignal): Promise<Answers[Name]>;
  findImage(file: FileRef): string | undefined;
}

export const Source = createContext<PageSource>(undefined as never);

let loads = 0;

export function isLoading(): boolean {
  return loads > 0;
}

export function countLoad<Value>(load: Promise<Value>): Promise<Value> {
  loads += 1;
  return load.finally(() => {
    loads -= 1;
  });
}

/** While `isStale`, it still has the answer to the question before. */
type Held<Value> = { value?: Value; error?: string; isStale: boolean };

/** Asks again whenever the keys or the record change. With no keys, it asks nothing. */
export function useAnswer<Name extends Question>(name: Name, keys: string[][] | undefined): Held<Answers[Name]> {
  const source = useContext(Source);
  const asked = keys && String(new URLSearchParams(keys));
  const [held, hold] = useState<{ asked: string; version?: string; value?: Answers[Name]; error?: string }>();
  const isStale = held?.asked !== asked;
  // A newer version waits for the answer under way, or a long search of a running sweep would never end.
  const version = useRef(source.version);
  if (!isStale && held?.version === version.current) version.current = source.version;
  useLayoutEffect(() => {
    if (asked === undefined) return;
    const [control, question] = [new AbortController(), { asked, version: version.current }];
    const settle = (answer: { value?: Answers[Name]; error?: string }): void => {
      if (!control.signal.aborted)
        hold((earlier) => ({ ...(earlier?.asked === asked && { value: earlier.value }), ...question, ...answer }));
    };
    countLoad(source.ask(name, new URLSearchParams(asked), control.signal)).then(
      (value) => settle({ value }),
      (error: unknown) => settle({ error: messageOf(error) }),
    );
    return () => control.abort();
  }, [asked, version.current]);
  return { value: held?.value, error: isStale ? undefined : held?.error, isStale };
}
