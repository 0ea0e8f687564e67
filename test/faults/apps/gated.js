// jobs.js, with workers that have limits and locks.
import { app, untilReleased } from './jobs.js';

export { app };

const deduplicate = { until: 'executed' };

app.worker({
  name: 'Limited',
  concurrency: { limit: 2, key: (_id, key = 'flood') => key },
  perform: untilReleased,
});
app.worker({ name: 'Unique', deduplicate, perform: untilReleased });
app.worker({
  name: 'UniqueKiller',
  deduplicate,
  concurrency: { limit: 1 },
  perform: () => process.kill(process.pid, 'SIGKILL'),
});
