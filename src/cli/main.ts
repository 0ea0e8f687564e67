#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { VERSION } from '../support/version.js';
import { ignoreClosedOutput, reportFailure, USAGE_ERROR } from './exit.js';
import { DEV_TIMEOUT, serverFlags } from './flags.js';

ignoreClosedOutput();

const program = new Command('yardmaster')
  .description('Background jobs for TypeScript on Redis')
  .version(VERSION)
  .exitOverride();

// Each command is loaded when it is run, so that a quick one starts quickly.
serverFlags(program.command('run'))
  .description('run jobs until TERM or INT')
  .action(async (flags) => (await import('./run.js')).run(flags));

serverFlags(program.command('dev'), DEV_TIMEOUT)
  .description('run jobs on a private Redis, and restart when the code changes')
  .action(async (flags) => (await import('./dev/command.js')).dev(flags));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : USAGE_ERROR;
  else await reportFailure(error);
}
