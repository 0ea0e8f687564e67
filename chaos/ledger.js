// What happened to every job, kept outside Redis. Each process writes a file of its own, a line at a time
// and before it goes on, so that a kill loses nothing.
import { createReadStream, openSync, readdirSync, writeSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';

/** Milliseconds on a clock that all processes share. */
export function now() {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** Returns a function that records an event, which is the name of a method of `Ledger`, and its details. */
export function openLedger(folder, processName) {
  const file = openSync(join(folder, `${processName}.ledger`), 'a');
  return (event, ...details) => writeSync(file, `${JSON.stringify([event, now(), ...details])}\n`);
}

export class Ledger {
  /** By id: `{ id, offer, runs }`. A run is `{ process, attempt, start, end, outcome }`. */
  jobs = new Map();
  /** Each call that enqueued: `{ workload, note, at, jobs }`. It sets each job's `written`: yes, no or maybe. */
  offers = [];
  #running = new Map();

  static async read(folder) {
    const ledger = new Ledger();
    for (const file of readdirSync(folder).filter((name) => name.endsWith('.ledger'))) {
      const process = basename(file, '.ledger');
      for await (const line of createInterface(createReadStream(join(folder, file)))) {
        // A kill can cut the last line short.
        if (!line.endsWith(']')) continue;
        const [event, at, ...details] = JSON.parse(line);
        ledger[event]({ process, at }, ...details);
      }
    }
    return ledger;
  }

  offered({ at }, ids, workload, note) {
    const offer = { workload, note, at, jobs: ids.map((id) => this.#job(id)) };
    for (const job of offer.jobs) Object.assign(job, { offer, written: 'maybe' });
    this.offers.push(offer);
  }

  answered(_, ids, written) {
    for (const id of ids) this.#job(id).written = written;
  }

  started({ process, at }, number, id, attempt) {
    const run = { process, attempt, start: at, end: Infinity, outcome: 'unfinished' };
    this.#job(id).runs.push(run);
    this.#running.set(number, run);
  }

  ended({ at }, number, outcome) {
    Object.assign(this.#running.get(number), { end: at, outcome });
    this.#running.delete(number);
  }

  #job(id) {
    if (!this.jobs.has(id)) this.jobs.set(id, { id, offer: undefined, written: undefined, runs: [] });
    return this.jobs.get(id);
  }
}
