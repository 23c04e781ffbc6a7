#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { codeOf } from '../base/errors.js';
import { prepareEnvironment } from './environment.js';
import { reportError } from './errors.js';
import { exit, writeOut } from './process.js';
import { createProgram } from './program.js';

// A reader that has seen enough, like `head`, is no error, nor is a terminal that was closed.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') throw error;
  });
}

prepareEnvironment();
const args = process.argv.slice(2);
const program = createProgram(args);
const [first = ''] = args;
const isCommand = program.commands.some((command) => command.name() === first);
if (!isCommand && !first.startsWith('-') && (/[./\\]/.test(first) || existsSync(first))) args.unshift('run');

program
  .parseAsync(args, { from: 'user' })
  .catch((error: unknown) => {
    process.exitCode = reportError(error, args);
  })
  .then(() =>
    Promise.all([
      new Promise<void>((resolve) => writeOut('', resolve)),
      new Promise((resolve) => process.stderr.write('', resolve)),
    ]),
  )
  // A hook may have left a timer or a socket open.
  .then(() => exit());
