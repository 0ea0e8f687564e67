// Every file in workloads/ is a workload. The first argument of each of its jobs is the job's id, unless the
// job is a cron tick. It exports:
//
//   define(app)                          defines its workers, and returns what `produce` needs of them
//   produce({ app, workers, random, offer })
//                                        enqueues once, by `offer(count, (ids) => enqueueing, note)`
//   check?({ offers, jobs })             yields a sentence for each promise of its own that was broken
//   calm?(app)                           stops whatever would go on making jobs once the producers have stopped
//   isDone?(job)                         whether a job ended as it should; by default, a run succeeded
//
// Offers and jobs are as in ledger.js. A job in the dead set has its entry there as `dead`.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';

const FOLDER = new URL('workloads/', import.meta.url);

export const WORKLOADS = new Map();
for (const file of readdirSync(FOLDER))
  WORKLOADS.set(basename(file, '.js'), await import(new URL(file, FOLDER)));
