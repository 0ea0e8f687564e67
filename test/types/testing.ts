// Compiled by types.test.ts, never run. A line after @ts-expect-error must not compile.
import { expectTypeOf } from 'vitest';
import { Yardmaster } from 'yardmaster';
import { captureJobs } from 'yardmaster/testing';

const app = new Yardmaster();
const Ship = app.worker({
  name: 'Ship',
  perform(_job, _id: number, _express?: boolean) {
    return 'sent';
  },
});
const jobs = captureJobs(app);

expectTypeOf(jobs.enqueued(Ship)[0].args).toEqualTypeOf<[number, boolean?]>();
expectTypeOf(jobs.runs(Ship)[0].args[0]).toEqualTypeOf<number>();
expectTypeOf(jobs.enqueued()[0].args).toEqualTypeOf<unknown[]>();
jobs.assertEnqueued(Ship, { args: [1] });
jobs.drain({ only: Ship });
expectTypeOf(jobs.run(Ship, 1, true)).toEqualTypeOf<Promise<string>>();
// @ts-expect-error an argument of the wrong type
jobs.run(Ship, '1');
// @ts-expect-error an argument of the wrong type
jobs.assertEnqueued(Ship, { args: ['1'] });

expectTypeOf(app.transactional(async () => 1)).toEqualTypeOf<Promise<number>>();
expectTypeOf(app.withContext({ tenant: 'acme' }, () => 1)).toEqualTypeOf<number>();
