import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { beforeEach, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { traceJobs } from 'yardmaster/opentelemetry';
import { test } from './support/fixtures.js';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const tracer = trace.getTracer('test');
beforeEach(() => exporter.reset());

async function span(name) {
  const find = () => exporter.getFinishedSpans().find((each) => each.name === name);
  await expect.poll(find).toBeDefined();
  return find();
}

const idOf = (each) => each.spanContext().spanId;
const linksOf = ({ links }) => links.map(({ context }) => context.spanId);

test('a run links to its enqueue, and is the parent of what it does', async ({ app }) => {
  traceJobs(app);
  const Second = app.worker({ name: 'Second', perform() {} });
  const First = app.worker({ name: 'First', perform: () => Second.performAsync() });
  await app.start();
  const request = tracer.startActiveSpan('request', (started) => ({
    started,
    jid: First.performAsync('secret'),
  }));

  const [sent, ran, sentNext, ranNext] = await Promise.all(
    ['send First', 'process First', 'send Second', 'process Second'].map(span),
  );
  expect(sent).toMatchObject({
    kind: SpanKind.PRODUCER,
    parentSpanContext: { spanId: idOf(request.started) },
  });
  expect(ran).toMatchObject({ kind: SpanKind.CONSUMER, parentSpanContext: undefined });
  expect(ran.attributes).toMatchObject({
    'messaging.message.id': await request.jid,
    'yardmaster.attempt': 1,
  });
  expect([linksOf(ran), linksOf(ranNext)]).toEqual([[idOf(sent)], [idOf(sentNext)]]);
  expect(sentNext.parentSpanContext.spanId).toBe(idOf(ran));
  expect(JSON.stringify([sent.attributes, ran.attributes])).not.toContain('secret');
});

test('with continueTrace, a run is a child of its enqueue', async ({ app }) => {
  traceJobs(app, { continueTrace: true });
  await app.worker({ name: 'Any', perform() {} }).performAsync();
  await app.start();
  expect((await span('process Any')).parentSpanContext.spanId).toBe(idOf(await span('send Any')));
});

test('a failure marks the span, and neither a delay nor a broken trace does', async ({ app, redis }) => {
  traceJobs(app);
  await app
    .worker({
      name: 'Fails',
      perform: () => Promise.reject(new RangeError('No token=hunter2', { cause: 'behind' })),
    })
    .performAsync();
  app.worker({ name: 'Waits', perform: () => Promise.reject(new RetryLater('1h')) });
  const context = { trace: { traceparent: 7 } };
  await redis.lpush('queue:default', JSON.stringify({ class: 'Waits', jid: 'a', args: [], context }));
  await app.start();

  expect(await span('process Fails')).toMatchObject({
    status: { code: SpanStatusCode.ERROR },
    attributes: { 'error.type': 'RangeError' },
  });
  const { events, status } = await span('process Fails');
  expect(events[0].attributes['exception.stacktrace']).toMatch(/token=\[masked\].*Caused by.*behind/s);
  expect(JSON.stringify([events, status])).not.toContain('hunter2');
  expect(await span('process Waits')).toMatchObject({ status: { code: SpanStatusCode.UNSET }, links: [] });
  await expect.poll(() => Promise.all([redis.zcard('retry'), redis.zcard('schedule')])).toEqual([1, 1]);
});
