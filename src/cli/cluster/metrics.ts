// A cluster has one metrics port. Its children send it their figures, so that no scrape waits for one of them.

import { isDeepStrictEqual } from 'node:util';
import type { Health, Reading, Source } from '../../features/statistics/vitals.js';
import { Monitor, type Site } from '../../monitoring/monitor.js';
import { Connection } from '../../store/connection.js';
import { formatDuration } from '../../support/duration.js';
import type { Child } from './child.js';
import { FIGURES_INTERVAL, type Figures } from './messages.js';
import type { Supervisor } from './supervisor.js';

const STALLED = 3 * FIGURES_INTERVAL;

export function clusterMonitor(supervisor: Supervisor): Monitor {
  const sources = new Map<Child, ChildSource>();
  let connection: Connection | undefined;
  let address: object | undefined;
  /** Only the app knows its Redis, and this process never loads the app. A new release may have another. */
  const connectAs = ({ status }: Child) => {
    const latest = status && { redis: status.redis, prefix: status.prefix };
    if (!latest || isDeepStrictEqual(latest, address)) return;
    connection?.close();
    [connection, address] = [new Connection(latest), latest];
  };
  const site: Site = {
    connection: () => connection,
    running: () => [...sources.values()],
    expected: () => supervisor.serving.map((child) => sources.get(child)),
  };
  const monitor = new Monitor(site);
  supervisor.onSpawn = (child) => {
    child.onFigures = (figures) => {
      if (!sources.has(child)) {
        connectAs(child);
        sources.set(child, new ChildSource(figures));
      }
      sources.get(child)?.update(figures);
      monitor.followServers();
    };
    void child.ready.then(() => child.tell('watch'));
    void child.ended.then(() => sources.delete(child));
  };
  return monitor;
}

class ChildSource implements Source {
  #heardAt = 0;

  constructor(private figures: Figures) {}

  update(figures: Figures): void {
    this.figures = figures;
    this.#heardAt = performance.now();
  }

  /** A child that stays blocked ends itself at `maxStall`, so that is no reason to restart them all. */
  health(): Health {
    const silence = performance.now() - this.#heardAt;
    if (silence < STALLED) return this.figures.health;
    return {
      isLive: true,
      obstacles: [`A process's event loop has been blocked for ${formatDuration(silence)}.`],
    };
  }

  read(): Reading {
    return this.figures.reading;
  }
}
