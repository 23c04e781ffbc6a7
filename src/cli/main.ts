#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { codeOf } from '../base/errors.js';
import { reportError } from './errors.js';
import { createProgram } from './program.js';

// A reader that has seen enough, like `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });
}

const args = process.argv.slice(2);
const program = createProgram();
const [first = ''] = args;
const isCommand = program.commands.some((command) => command.name() === first);
if (!isCommand && !first.startsWith('-') && (/[./\\]/.test(first) || existsSync(first))) args.unshift('run');

program
  .parseAsync(args, { from: 'user' })
  .catch((error: unknown) => {
    process.exitCode = reportError(error, args);
  })
  .then(() =>
    Promise.all([process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve)))),
  )
  // A hook may have left a timer or a socket open.
  .then(() => process.exit());
