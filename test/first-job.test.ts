import { expect } from 'vitest';
import { test } from './support/cli.js';

test('a job enqueued in one process is performed by the command in another', async ({ app, project }) => {
  project.write({
    'jobs.ts': `
      import { Yardmaster } from 'yardmaster';
      export const Greet = new Yardmaster().worker({
        name: 'Greet',
        perform: (job, name: string) => job.log.info('Hello, ' + name),
      });`,
  });
  const jid = await app.worker({ name: 'Greet' }).performAsync('Ada');

  const server = await project.serve(['-r', 'jobs.ts']);
  await server.prints(/Hello, Ada/);

  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  expect(server.logs).toContainEqual(expect.objectContaining({ msg: 'Hello, Ada', worker: 'Greet', jid }));
});
