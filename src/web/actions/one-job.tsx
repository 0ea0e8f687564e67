import { command } from '../command.js';
import { type Action, refusal } from '../page.js';
import { lookupIn } from '../pages/job-drawer.js';
import { link, type Params } from '../params.js';
import { Confirmation } from '../parts/forms.js';
import { JobTable } from '../parts/job-table.js';
import { BULK_VERBS, VERBS } from './job-verbs.js';

function read(params: Params) {
  const action = params.choice('action', [...BULK_VERBS, 'cancel']);
  const [jid, lookup, verb] = [params.need('job'), lookupIn(params), VERBS[action]];
  const { state, queue } = lookup;
  return {
    action,
    jid,
    lookup,
    verb,
    title: `${verb.label} 1 job`,
    command: command(verb.command, jid, action === 'cancel' ? {} : { state, queue }),
    next: link('jobs', { state, queue }),
  };
}

export const jobAction: Action = {
  async page({ admin, params, problem, signal }) {
    const { jid, lookup, verb, title, command, next } = read(params);
    const job = await admin.job(jid, { ...lookup, signal });
    if (!job) throw problem ?? refusal(`Job ${jid} has finished or moved on.`);
    const body = (
      <Confirmation
        action={params.link('job')}
        button={title}
        isDestructive={verb.isDestructive}
        back={next}
        command={command}
        problem={problem}
      >
        <JobTable jobs={[job]} />
        <p>{verb.effect}</p>
      </Confirmation>
    );
    return { title, section: 'Jobs', body };
  },

  prepare({ admin, params }) {
    const { action, jid, lookup, verb, ...work } = read(params);
    return {
      ...work,
      async run() {
        await (action === 'cancel' ? admin.cancel(jid, { verify: true }) : admin[action](jid, lookup));
        return `${verb.done} job ${jid}.`;
      },
    };
  },
};
