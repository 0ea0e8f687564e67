// Jobs that checkpoint as they go, and keep their results. Each checks that it resumes where it should.
import { setTimeout as sleep } from 'node:timers/promises';

const STEPS = 4;

export function define(app) {
  return app.worker({
    name: 'Resuming',
    keepResult: true,
    retry: 1,
    retryIn: () => '50ms',
    async perform(job, id) {
      // The first attempt fails only after its second checkpoint.
      if (job.attempt > 1 && !(job.cursor >= 2)) throw new Error(`resumed from ${job.cursor}`);
      for (let step = job.cursor ?? 0; step < STEPS; await job.checkpoint(++step)) {
        if (step === 2 && job.attempt === 1) throw new Error('on purpose');
        job.progress(step);
        await sleep(50);
      }
      return id;
    },
  });
}

export function produce({ workers: Resuming, offer }) {
  return offer(1, async ([id]) => {
    const jid = await Resuming.performAsync(id);
    // A rejection that nothing handles ends the producer, which the audit reports.
    Resuming.result(jid).then(
      (result) => {
        if (result !== id) throw new Error(`job ${id} gave the result ${result}`);
      },
      (error) => {
        if (error.code !== 'CLOSED') throw error;
      },
    );
  });
}
