// Many benchmarks name a subject only in their paths: dev/anatomy_dev.csv goes with test/anatomy_test.csv.

import { removeExtension } from './files.js';

const SPLIT_WORD = /^(dev|test|train|val|valid|validation)$/;
const SHARD = /-\d+-of-\d+(-[\da-f]{16})?$/;

/** The subject of each file, by its path. Files of rows and files of shots that go together have the same. */
export function findSubjects(rowPaths: string[], shotPaths: string[]): Map<string, string> {
  return new Map([...nameSubjects(rowPaths, shotPaths), ...nameSubjects(shotPaths, rowPaths)]);
}

/** A subject is a path without the words that name its split: those that all of its own side have, and no other. */
function nameSubjects(paths: string[], otherPaths: string[]): [string, string][] {
  const own = paths.map(listWords);
  const others = new Set(otherPaths.flatMap(listWords));
  const namesSplit = (word: string): boolean =>
    SPLIT_WORD.test(word) || (!others.has(word) && own.every((words) => words.includes(word)));
  return paths.map((path) => [path, [...new Set(listWords(path))].filter((word) => !namesSplit(word)).join(' ')]);
}

function listWords(path: string): string[] {
  const stem = removeExtension(path).replace(SHARD, '');
  return (
    stem
      .normalize()
      .toLowerCase()
      .match(/[^\s/\\_.-]+/g) ?? []
  );
}
