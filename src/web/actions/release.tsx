import { effect, formatRate, reach } from '../../features/rules/words.js';
import { command } from '../command.js';
import { type Action, refusal } from '../page.js';
import { link } from '../params.js';
import { jobs } from '../parts/format.js';
import { Confirmation, Field } from '../parts/forms.js';
import { Facts, Time } from '../parts/text.js';

export const releaseAction: Action = {
  async page({ params, rules, problem }) {
    const id = params.need('id');
    const rule = rules.find((each) => each.id === id);
    if (!rule) throw refusal(`Rule ${id} is not in force.`);
    const { action, state, waiting, releaseRate } = rule;
    const parksJobs = action === 'hold' || action === 'throttle';
    const usual = releaseRate && formatRate(releaseRate).replaceAll(' ', '');
    const rate = params.get('rate') ?? usual;
    const hint = `Blank for ${state === 'live' && usual ? usual : 'all at once, which may flood the queue again'}`;
    const body = (
      <Confirmation
        action={link('release', { id })}
        button={parksJobs ? `Release ${jobs(waiting)}` : 'End the rule'}
        back="rules"
        command={command('release', id, { rate })}
        problem={problem}
      >
        <Facts
          of={{
            Rule: effect(rule),
            Jobs: <code>{reach(rule)}</code>,
            Made: [<Time at={rule.createdAt} />, ` by ${rule.by}`],
            Reason: rule.reason,
            Waiting: jobs(waiting),
          }}
        />
        {parksJobs && (
          <div class="fields">
            <Field label="Rate" name="rate" value={rate} example="500/s" hint={hint} />
          </div>
        )}
      </Confirmation>
    );
    return { title: `Release rule ${id}`, section: 'Rules', body };
  },

  prepare({ admin, params, user }) {
    const [id, rate] = [params.need('id'), params.get('rate')];
    return {
      title: 'The release',
      command: command('release', id, { rate }),
      next: 'rules',
      async run() {
        await admin.release(id, { rate, by: user });
        return `Rule ${id} has ended.`;
      },
    };
  },
};
