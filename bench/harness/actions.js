// What any scenario can ask of a process, by name. Each action gets the library's adapter and its input.
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from './clock.js';
import { payload, payloads } from './payload.js';
import { tally } from './tally.js';

let server;

/** Enqueues a backlog, shared evenly between the workers. */
export async function fill(client, { jobs }) {
  const shares = Array.from({ length: client.workerCount }, () => []);
  for (const data of payloads(jobs)) shares[data.id % client.workerCount].push(data);
  for (const [worker, share] of shares.entries()) await client.enqueueBulk(worker, share);
}

/** Enqueues a job every `gap` ms, for each worker in turn. `delays` schedules them that many ms ahead, in turn. */
export async function trickle(client, { jobs, gap, firstId = 0, delays }) {
  const startedAt = now();
  for (let sent = 0; sent < jobs; sent++) {
    await sleep(Math.max(0, startedAt + sent * gap - now()));
    const id = firstId + sent;
    const worker = id % client.workerCount;
    const delay = delays?.[sent % delays.length] ?? 0;
    const data = { ...payload(id), dueAt: now() + delay };
    await (delays ? client.schedule(worker, data, delay) : client.enqueue(worker, data));
  }
}

/** Readies a server for this many jobs. It takes none before `startServer`. */
export async function prepareServer(client, { jobs, hang, ...serverOptions }) {
  tally.expect({ jobs, hang });
  server = await client.server(serverOptions);
}

export async function startServer() {
  await server.start();
}

/** Resolves once the last job has started, to when the first did and how late each was. */
export function allStarted() {
  return tally.allStarted;
}

export async function stopServer() {
  await server.stop();
  tally.verify();
}
