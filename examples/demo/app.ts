import { Yardmaster } from 'yardmaster';
import { logger } from './logger.js';

export const app = new Yardmaster({
  // Workers name no queue. These rules pick one from what each worker says about itself.
  queueRouting: {
    alpha: 'resource_boundary=cpu',
    beta: 'has_external_dependencies=true',
  },
  // Jobs that keep a core busy get threads, where they hold up nothing else.
  capsules: { images: { queues: ['alpha'], threads: true, concurrency: 2 } },
  logger,
});
