// A host that runs jobs itself. After SIGTERM it ends only if Yardmaster leaves no handle open.
import { app } from './jobs.js';

await app.start();
process.once('SIGTERM', () => app.close());
