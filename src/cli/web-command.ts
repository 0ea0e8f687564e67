import type { Command } from 'commander';
import { appFlags, port, WEB_PORT } from './flags.js';

export function portFlag(command: Command): Command {
  return command.option(
    '-p, --port <number>',
    `the dashboard's port; 0 for any (default: ${WEB_PORT})`,
    port,
  );
}

export function addWebCommand(program: Command): void {
  portFlag(appFlags(program.command('web')))
    .description('serve the dashboard until TERM or INT')
    .option(
      '--host <address>',
      'where to listen; off loopback, set YARDMASTER_WEB_PASSWORD (default: 127.0.0.1)',
    )
    .option('--origin <url>', 'the address of a proxy in front, such as https://ops.example.com')
    .option('--no-auth', 'let everyone in, because something in front authenticates')
    .option('--read-only', 'refuse every action')
    .option('--label <text>', 'a name for this system, on every page (default: the environment)')
    .action(async (flags) => (await import('./web.js')).web(flags));
}
