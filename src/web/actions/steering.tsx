// Actions that need no more than a yes.
import type { Admin } from '../../index.js';
import { adminCall, command } from '../command.js';
import { type Action, refusal, type Section, type Work } from '../page.js';
import { link, type Params } from '../params.js';
import { capitalized, jobs } from '../parts/format.js';
import { Confirmation } from '../parts/forms.js';

interface Question extends Work {
  readonly button: string;
  readonly isDestructive?: boolean;
  /** Says what will happen. */
  explain(): Promise<string>;
}

function confirmed(page: string, section: Section, ask: (admin: Admin, params: Params) => Question): Action {
  return {
    async page({ admin, params, problem }) {
      const { title, button, isDestructive, next, command, explain } = ask(admin, params);
      const explanation = await explain();
      const body = (
        <Confirmation
          action={params.link(page)}
          button={button}
          isDestructive={isDestructive}
          back={next}
          command={command}
          problem={problem}
        >
          <p>{explanation}</p>
        </Confirmation>
      );
      return { title, section, body };
    },
    prepare: ({ admin, params }) => ask(admin, params),
  };
}

const CRON_EFFECTS = {
  run: 'Its job is enqueued now, unless its last one is queued or running and it does not allow overlap.',
  pause: 'Its ticks stop on every server, through restarts and deploys, until it is resumed.',
  resume: 'It goes on from its next tick.',
};

export const cronAction = confirmed('cron-entry', 'Cron', (admin, params) => {
  const [action, name] = [params.choice('action', ['run', 'pause', 'resume']), params.need('name')];
  const method = `${action}Cron` as const;
  return {
    title: `${capitalized(action)} ${name}`,
    button: capitalized(action),
    command: adminCall(method, name),
    next: 'cron',
    explain: async () => CRON_EFFECTS[action],
    async run() {
      const job = await admin[method](name);
      if (!job) return `${name} is ${action}d.`;
      return job.duplicate
        ? `Job ${job.jid} is unfinished, so it stands instead.`
        : `Enqueued job ${job.jid}.`;
    },
  };
});

export const cancelBatchAction = confirmed('cancel-batch', 'Batches', (admin, params) => {
  const id = params.need('id');
  const find = async () =>
    (await admin.batch(id)) ?? Promise.reject(refusal(`There is no batch ${id}. It may have expired.`));
  return {
    title: `Cancel batch ${id}`,
    button: 'Cancel the batch',
    isDestructive: true,
    command: command('jobs cancel', id),
    next: link('batch', { id }),
    async explain() {
      const batch = await find();
      return `It has ${jobs(batch.pending)} pending. Those that wait are dropped for good, and those that run are aborted.`;
    },
    async run() {
      await find();
      await admin.cancel(id, { verify: true });
      return 'The batch is cancelled.';
    },
  };
});

const PROCESS_EFFECTS = {
  quiet: 'It finishes those, and takes no more until it is restarted.',
  stop: 'It waits for them until its shutdown timeout, returns the unfinished to their queues, and exits.',
};

export const processAction = confirmed('process', 'Processes', (admin, params) => {
  const [action, identity] = [params.choice('action', ['quiet', 'stop']), params.need('identity')];
  return {
    title: `${capitalized(action)} ${identity}`,
    button: `${capitalized(action)} the process`,
    isDestructive: action === 'stop',
    command: command(`processes ${action}`, identity),
    next: 'processes',
    async explain() {
      const process = (await admin.processes({ jobs: 0 })).find((each) => each.identity === identity);
      if (!process) throw refusal(`Process ${identity} has gone.`);
      return `It is running ${jobs(process.busy)}. ${PROCESS_EFFECTS[action]}`;
    },
    async run() {
      await admin[action](identity);
      return `${identity} will ${action === 'stop' ? 'stop' : 'go quiet'} at its next heartbeat.`;
    },
  };
});
