import { PGlite } from '@electric-sql/pglite';
import { Yardmaster } from 'yardmaster';

/** PostgreSQL inside this process. Any driver whose transactions take an async function works the same way. */
export const db = new PGlite();
await db.exec(`
  CREATE TABLE users (id serial PRIMARY KEY, email text NOT NULL, welcomed boolean NOT NULL DEFAULT false);
  CREATE TABLE teams (name text PRIMARY KEY, owner integer NOT NULL REFERENCES users);
`);

export const app = new Yardmaster();

export const Welcome = app.worker({
  name: 'WelcomeWorker',
  mailer: true,
  deduplicate: { until: 'executed' },

  async perform(job, userId: number) {
    const { rows } = await db.query('SELECT FROM users WHERE id = $1 AND NOT welcomed', [userId]);
    if (rows.length === 0) return;
    job.log.info(`Welcomed user ${userId}`);
    await db.query('UPDATE users SET welcomed = true WHERE id = $1', [userId]);
  },
});

/** `transactional` goes outside, so that the job is sent after the commit, and not at all after a rollback. */
export function signUp(email: string, team: string): Promise<number> {
  return app.transactional(() =>
    db.transaction(async (sql) => {
      const { rows } = await sql.query('INSERT INTO users (email) VALUES ($1) RETURNING id', [email]);
      const [{ id }] = rows as [{ id: number }];
      await Welcome.performAsync(id);
      // Throws if the name is taken.
      await sql.query('INSERT INTO teams VALUES ($1, $2)', [team, id]);
      return id;
    }),
  );
}

/** A crash just after the commit loses the job, but the row still says what is owed. Run this now and then. */
export async function welcomeTheMissed(): Promise<void> {
  const { rows } = await db.query<{ id: number }>('SELECT id FROM users WHERE NOT welcomed');
  await Welcome.performBulk(rows.map(({ id }) => [id]));
}
