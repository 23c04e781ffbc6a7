#!/usr/bin/env node
// Starts the bundle from the bytecode that the build made of it, which halves the time before a run begins.
// Another release of Node ignores that bytecode, and compiles the bundle as usual.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const filename = `${__dirname}/main.js`;
const script = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData: readFileSync(`${__dirname}/main.bytecode`),
});
// A script from bytecode cannot import by itself.
script.runInThisContext()(require, __filename, (specifier: string) => import(specifier));
