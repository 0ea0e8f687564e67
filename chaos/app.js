// The application that every process of a run loads. The harness passes its settings in CHAOS.
import { openLedger } from './ledger.js';
import { WORKLOADS } from './workloads.js';

export const settings = JSON.parse(process.env.CHAOS);
export const record = openLedger(settings.folder, settings.name);

const { Yardmaster } = await import(`${settings.dist}/index.js`);
export const app = new Yardmaster(settings.options);
export const workers = new Map([...WORKLOADS].map(([name, { define }]) => [name, define(app)]));

let runs = 0;

app.useServer(async (job, next) => {
  const number = ++runs;
  let outcome = 'failed';
  const id = job.tick?.getTime() ?? job.args[0];
  // No producer knows of a tick.
  if (job.tick) record('offered', [id], 'recurring', {});
  record('started', number, id, job.attempt);
  try {
    await next();
    outcome = 'succeeded';
  } finally {
    record('ended', number, job.signal.aborted ? 'aborted' : outcome);
  }
});

app.on('heartbeat', () => process.send('up', () => {}));
// Without the harness, nothing else would ever end this process.
process.on('disconnect', () => process.exit(1));
