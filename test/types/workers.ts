// Compiled by types.test.ts, never run. A line after @ts-expect-error must not compile.
import { expectTypeOf } from 'vitest';
import { type Job, type JsonArgs, type Worker, type WorkerDefinition, Yardmaster } from 'yardmaster';
import { z } from 'zod';

const app = new Yardmaster();

interface Order {
  id: number;
  lines: { sku: string; note?: string }[];
  parent?: Order;
}
type Tree = string | Tree[] | { [key: string]: Tree };

const Ship = app.worker({
  name: 'Ship',
  retryIn: (attempt) => (attempt < 3 ? `${attempt * 5}s` : undefined),
  async perform(job, _order: Order, _express?: boolean) {
    expectTypeOf(job).toEqualTypeOf<Job>();
  },
});
const order: Order = { id: 1, lines: [] };

expectTypeOf(Ship.performAsync(order)).toEqualTypeOf<Promise<string>>();
Ship.performIn('5m', order, true);
Ship.set({ retry: 3 }).performAt(new Date(), order);
Ship.performBulk([[order], [order, false]]);
Ship.performBulk([order].map((each) => [each]));
app.enqueue([Ship.job(order)]);
// @ts-expect-error a missing argument
Ship.performAsync();
// @ts-expect-error a wrong type
Ship.job({ id: '1', lines: [] });
// @ts-expect-error a bare number
Ship.performIn(300, order);
// @ts-expect-error arguments, not lists of them
Ship.performBulk([order]);
// @ts-expect-error an unknown option
Ship.set({ qeue: 'golf' });

const Loose = app.worker({ name: 'Loose', perform(_job, _tree: Tree, _pair: [1, 'a'], _any: unknown) {} });
Loose.performAsync({ a: ['b'] }, [1, 'a'], null);

const None = app.worker({ name: 'None', perform() {} });
None.performAsync();
// @ts-expect-error it takes none
None.performAsync(1);

class Invoice {
  total() {}
}
// @ts-expect-error a Date
app.worker({ name: 'A', perform(_job, _value: { due: Date }) {} }).performAsync({ due: new Date() });
// @ts-expect-error a Map
app.worker({ name: 'B', perform(_job, _value: Map<string, 1>[]) {} }).performAsync([new Map()]);
// @ts-expect-error a bigint
app.worker({ name: 'C', perform(_job, _value: bigint) {} }).performAsync(1n);
// @ts-expect-error an instance
app.worker({ name: 'D', perform(_job, _value: Invoice) {} }).performAsync(new Invoice());
// @ts-expect-error a mistyped attribute
app.worker({ name: 'E', urgency: 'hihg' });

const InRuby = app.worker<[id: number]>({ name: 'InRuby' });
InRuby.performAsync(1);
// @ts-expect-error a wrong type
InRuby.performAsync('1');
app.worker({ name: 'Untyped' }).performAsync(1, 'two');

const Report = app.worker({
  name: 'Report',
  args: z.tuple([z.string().transform((day) => new Date(day))]),
  perform(_job, day) {
    expectTypeOf(day).toEqualTypeOf<Date>();
  },
});
Report.performAsync('2030-01-31');
// @ts-expect-error the schema's output
Report.performAsync(new Date());

app.on('death', (job, error) => expectTypeOf([job.jid, error.message]).toEqualTypeOf<string[]>());
// @ts-expect-error an unknown event
app.on('stratup', () => {});

const Call = app.worker({
  name: 'Call',
  concurrency: { limit: 1, key: (tenant: string) => tenant },
  perform(_job, _tenant: string, _id: number) {},
});
Call.performAsync('acme', 1);
// @ts-expect-error a key above perform does not erase the argument types
Call.performAsync('acme', 'one');

const Loosely = app.worker({
  name: 'Loosely',
  deduplicate: { key: (tenant) => tenant, context: ['region'] },
  perform(_job, _tenant: string, _id: number) {},
});
// @ts-expect-error nor does one without annotations
Loosely.performAsync('acme');

app.worker({
  name: 'KeyAfter',
  perform(_job, _order: Order) {},
  rateLimit: { limit: 1, per: '1s', key: (order) => expectTypeOf(order).toEqualTypeOf<Order>() },
});

// @ts-expect-error a key that does not fit perform
app.worker({ name: 'F', concurrency: { limit: 1, key: (id: number) => id }, perform(_job, _id: string) {} });
app.worker({
  name: 'G',
  concurrency: { limit: 1, key: (order) => order.id },
  perform(_job, _order: Order) {},
});
app.worker({ name: 'H', args: z.tuple([z.string()]), deduplicate: { key: (day) => day.slice(0, 7) } });

app.worker({
  name: 'I',
  // @ts-expect-error a key gets the schema's input, not its output
  args: z.tuple([z.string().transform(Number)]),
  deduplicate: { key: (n: number) => n },
  perform(_job, _n: number) {},
});

const shared = { urgency: 'high', timeout: '30s' } satisfies Partial<WorkerDefinition>;
const Shared = app.worker({ ...shared, name: 'Shared', perform(_job, _id: number) {} });
const later = <Args extends unknown[]>(worker: Worker<Args>, ...args: JsonArgs<Args>) =>
  worker.performIn('1m', ...args);
later(Shared, 1);
// @ts-expect-error a wrong type, through a helper
later(Shared, '1');

app.worker({
  name: 'J',
  args: z.tuple([z.number()]),
  // @ts-expect-error the error is at the unknown option, and not at the schema
  attempts: 3,
  perform(_job, _id) {},
});
