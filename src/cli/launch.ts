#!/usr/bin/env node
// Starts the bundle from the bytecode that the build made of it, which halves the time before a run begins.
// V8's own check would let through bytecode from another build of Node, so the file's name holds that too.
import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const filename = `${__dirname}/main.js`;
const bytecode = `${__dirname}/${process.version}-${process.platform}-${process.arch}.bytecode`;
const script = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
});
// A script from bytecode cannot import by itself.
script.runInThisContext()(require, __filename, (specifier: string) => import(specifier));
