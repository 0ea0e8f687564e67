// What `yardmaster run` does in addition when it is a cluster's child.

import { sourceOf } from '../../monitoring/monitor.js';
import type { Launcher } from '../../server/launcher.js';
import {
  type ChildMessage,
  type ClusterMessage,
  type Envelope,
  FIGURES_INTERVAL,
  MEMBER_VARIABLE,
} from './messages.js';

/** Call it once signals are handled. In a cluster, it returns a function to call before the first job. */
export function joinCluster(): ((server: Launcher) => void) | undefined {
  if (!process.send || !process.env[MEMBER_VARIABLE]) return undefined;
  delete process.env[MEMBER_VARIABLE];

  // The channel closes however the parent ends.
  const stop = () => process.kill(process.pid, 'SIGTERM');
  if (process.connected) process.once('disconnect', stop);
  else stop();
  tell('listening');

  return (server) => {
    report(server);
    // Each beat, since its memory grows, and a lost lease changes its identity.
    server.context.events.on('heartbeat', () => report(server));
    process.on('message', (envelope: Envelope<ClusterMessage>) => {
      if (envelope?.yardmaster === 'watch') reportFigures(server);
    });
  };
}

function report({ identity, context: { config, settings } }: Launcher): void {
  const { redis, prefix } = config;
  tell({
    identity,
    redis,
    prefix,
    settings: { ...settings, capsules: [] },
    memory: process.memoryUsage.rss(),
  });
}

function reportFigures(server: Launcher): void {
  const source = sourceOf(server);
  const send = () => tell({ health: source.health(), reading: source.read() });
  send();
  setInterval(send, FIGURES_INTERVAL);
  for (const event of ['quiet', 'shutdown'] as const) server.context.events.on(event, send);
}

function tell(message: ChildMessage): void {
  // With a callback, a closed channel is no error.
  process.send?.({ yardmaster: message }, undefined, undefined, () => {});
}
