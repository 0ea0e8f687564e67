import { now } from './clock.js';

/** All that a job does, in every library: note that it ran, and how late if it says when it was due. */
class Tally {
  /** Jobs are numbered from 0. With `hang`, they never finish. */
  expect({ jobs, hang }) {
    this.runs = new Uint8Array(jobs);
    this.started = 0;
    this.delays = [];
    this.outcome = hang ? new Promise(() => {}) : undefined;
    this.allStarted = new Promise((resolve) => {
      this.onLast = resolve;
    });
  }

  record({ id, dueAt }) {
    if (dueAt !== undefined) this.delays[id] = now() - dueAt;
    if (this.started === 0) this.firstAt = now();
    this.runs[id]++;
    if (++this.started === this.runs.length) this.onLast({ firstAt: this.firstAt, delays: this.delays });
    return this.outcome;
  }

  verify() {
    const id = this.runs.findIndex((runs) => runs !== 1);
    if (id !== -1) throw new Error(`Job ${id} ran ${this.runs[id]} times.`);
  }
}

export const tally = new Tally();
