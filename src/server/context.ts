import type { ServerConfig } from '../config/config.js';
import type { RedisClock } from '../store/clock.js';
import type { Notices } from '../store/notices.js';
import type { StopRequest } from './child-programs.js';
import type { MemoryBudget } from './memory-budget.js';
import type { Morgue } from './morgue.js';
import type { Observer } from './observer.js';
import type { Overruns } from './overruns.js';
import type { Runtime } from './runtime.js';

/** What the parts of one running server share. */
export interface ServerContext extends Runtime {
  readonly settings: ServerConfig;
  readonly clock: RedisClock;
  readonly notices: Notices;
  readonly morgue: Morgue;
  readonly overruns: Overruns;
  readonly memoryBudget: MemoryBudget;
  readonly stopRequest: StopRequest;
  readonly observers: Observer[];
}
