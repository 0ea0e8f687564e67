// A host that runs jobs itself. After SIGTERM it ends only if Yardmaster leaves no handle open.
import { app } from './jobs.js';

process.once('SIGTERM', () => app.close());
await app.start();
