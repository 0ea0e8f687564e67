import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import type { Yardmaster } from '../app.js';
import type { ClientMiddleware, OutgoingJob } from '../client/middleware.js';
import type { Job, ServerMiddleware } from '../job/job.js';
import { RetryLater } from '../job/verdicts.js';
import { maskError } from '../support/log-fields.js';
import { boolean, isRecord, options, Place } from '../support/options.js';
import { errorLines, toError } from '../support/thrown.js';
import { VERSION } from '../support/version.js';

/** How the spans of runs relate to those of enqueues. */
export interface TracingOptions {
  /**
   * Makes each run a child of its enqueue. By default it starts a trace of its own, which links to the
   * enqueue, since a job may run hours later and enqueue others without end.
   */
  continueTrace?: boolean;
}

const tracer = trace.getTracer('yardmaster', VERSION);

/** Gives each of the app's enqueues and runs an OpenTelemetry span. Call it before adding other middleware. */
export function traceJobs(app: Yardmaster, given: TracingOptions = {}): void {
  const { continueTrace = false } = options({ continueTrace: boolean })(given, Place.inCode('traceJobs()'));
  app.useClient(traceEnqueue);
  app.useServer(traceRun(continueTrace));
}

const traceEnqueue: ClientMiddleware = (job, next) => {
  const details = { kind: SpanKind.PRODUCER, attributes: describe(job, 'send') };
  return tracer.startActiveSpan(`send ${job.worker}`, details, (span) => {
    const carrier = {};
    propagation.inject(context.active(), carrier);
    // A job that another has enqueued comes with that one's context.
    job.context.trace = Object.keys(carrier).length > 0 ? carrier : undefined;
    return during(span, next);
  });
};

function traceRun(continueTrace: boolean): ServerMiddleware {
  return (job, next) => {
    const { trace: carrier } = job.context;
    const atEnqueue = propagation.extract(ROOT_CONTEXT, isRecord(carrier) ? carrier : {});
    const enqueueSpan = trace.getSpanContext(atEnqueue);
    const details = {
      kind: SpanKind.CONSUMER,
      root: !continueTrace,
      links: enqueueSpan ? [{ context: enqueueSpan }] : [],
      attributes: { ...describe(job, 'process'), 'yardmaster.attempt': job.attempt },
    };
    return tracer.startActiveSpan(`process ${job.worker}`, details, atEnqueue, (span) => during(span, next));
  };
}

async function during(span: Span, work: () => Promise<unknown>): Promise<unknown> {
  try {
    return await work();
  } catch (thrown) {
    if (!(thrown instanceof RetryLater)) {
      const error = { ...maskError(thrown), name: toError(thrown).name };
      span.recordException({ ...error, stack: errorLines(error).join('\n') });
      span
        .setAttribute('error.type', error.name)
        .setStatus({ code: SpanStatusCode.ERROR, message: error.message });
    }
    throw thrown;
  } finally {
    span.end();
  }
}

function describe({ jid, worker, queue }: Job | OutgoingJob, operation: 'send' | 'process'): Attributes {
  return {
    'messaging.system': 'yardmaster',
    'messaging.operation.type': operation,
    'messaging.operation.name': operation,
    'messaging.destination.name': queue,
    'messaging.message.id': jid,
    'yardmaster.worker': worker,
  };
}
