// Compiled by types.test.ts, never run. A line after @ts-expect-error must not compile.
import { expectTypeOf } from 'vitest';
import { type JobStatus, Yardmaster } from 'yardmaster';
import { z } from 'zod';

const app = new Yardmaster();

interface Page {
  after: string;
}

const Export = app.worker({
  name: 'Export',
  keepResult: true,
  timeout: '5m',
  async perform(job, id: number) {
    const page: Page = { after: 'a' };
    await job.checkpoint(page);
    await job.checkpoint([1, 'two']);
    job.progress(0.5);
    // @ts-expect-error not JSON
    await job.checkpoint({ at: new Date() });
    // @ts-expect-error not JSON
    job.progress(new Map());
    return { url: `/exports/${id}` };
  },
});
expectTypeOf(Export.result('jid')).toEqualTypeOf<Promise<{ url: string }>>();
expectTypeOf(Export.set({ expiresIn: '1m' }).status('jid')).toEqualTypeOf<
  Promise<JobStatus<{ url: string }>>
>();
// @ts-expect-error a bare number
Export.result('jid', { timeout: 30 });

const Double = app.worker({ name: 'Double', args: z.tuple([z.number()]), perform: (_job, n) => n * 2 });
expectTypeOf(Double.result('jid')).toEqualTypeOf<Promise<number>>();

const Keyed = app.worker({
  name: 'Keyed',
  concurrency: { limit: 1, key: (tenant) => tenant },
  perform: async (_job, tenant: string) => [tenant],
});
expectTypeOf(Keyed.result('jid')).toEqualTypeOf<Promise<string[]>>();

expectTypeOf(app.worker({ name: 'InRuby' }).result('jid')).toEqualTypeOf<Promise<unknown>>();
