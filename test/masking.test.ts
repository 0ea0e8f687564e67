import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { test } from './support/fixtures.js';

/** Each has a secret in place of `§`. */
const SECRET_TEXTS = [
  'login failed, password: §',
  'password:§',
  'X-Api-Key: §',
  'SECRET_KEY_BASE: §',
  'Cookie: sid=§; other=§',
  'Set-Cookie: a=§; Path=/',
  'Authorization: §',
  'Authorization: Token §',
  'Authorization: ApiKey §',
  'Authorization: JWT §',
  'authorization=Bearer §',
  'Authorization: Digest username="a b", response="§"',
  'sent Bearer 1§',
  'Server=db;Uid=ann;Pwd=§;',
  'DB_PASS=§',
  'smtpPass: §',
  'user[password]=§&page=2',
  'https://a.test/file?sig=§',
  'Command failed: mysql --password § db',
  '<password>§</password>',
  "[ 'Authorization', '§' ]",
  '[["Cookie","a §"]]',
  "{ name: 'password', value: '§' }",
  "{ value: '§', name: 'password' }",
  '{"name":"X-Api-Key","value":"§"}',
  "{ pwd: 'it\\'s §' }",
  '{"body":"{\\"token\\":\\"a §\\"}"}',
  '{"secrets":[{"a":"]"},"§"]}',
  'postgres://ann:p@§@db.test/app',
  'postgres://ann:§/§@db.test/app',
  'redis://:§@db.test:6379',
  'smtp://ann@corp.test:§@mail.test',
  'https://§01234567890123@git.test/repo',
  'secretaccesskey: §',
  'passwordhash: §',
  'password:\n  §',
  'db:\r\n  password:\r\n    one §\r\n    §\r\n  host: h',
  'secret: |\n  one\n  §',
  'tokens:\n  - §\n  - §',
  'credentials:\n  user: §',
  'password: correct horse §',
  'Password=ab&§;',
  'Server=db;Password=a b&c=§;User Id=ann',
  'Server=db;Password=a,b&§',
  'redis://u:123/§@h',
  'postgres://u:123#§=@h/app',
  '{"name":"password","type":"text","value":"§"}',
  '{"value":"a\\"§","type":"text","name":"password"}',
  '{\\"name\\":\\"db_pass\\",\\"id\\":1,\\"values\\":[\\"§\\"]}',
  "{ name: 'password', token: '§', value: '§' }",
  '["Host","h","Authorization","Token §"]',
  "[ 'Host', 'h', 'X-Api-Key', '§' ]",
  '["x","--password","§"]',
  'Cookie: a=b;  sid=§',
  'https://§:x-oauth-basic@git.test/repo',
  'cut short at https://ann:§',
  '-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----',
];
const PLAIN_TEXTS = [
  'bad token: expired',
  'Unexpected token: }',
  'bad token: signature mismatch',
  'Invalid password: too short',
  'JsonWebTokenError: invalid audience',
  'POST /oauth/token: 401',
  'tokenizer: gpt2, bypass: on, compass=north, author: ann',
  'Authorization: missing',
  "missing fields 'password', 'email'",
  'http://localhost:8080/users/ann@corp.test and redis://db.test:6379',
  'http://host:8080/users/a@b.c and postgres://db:5432/app?user=a@b.c',
  'secretary: ann, passwordless: on',
  'Error: bad token:\n    at check (file:///app/a.js:1:2)',
  'Invalid password:\n  must be longer',
  'db:\n  password:\n  host: h',
  '["email","password","name"]',
  '[{"name":"password","type":"text"},{"name":"plan","value":"free"}]',
  'at check (file:///app/node_modules/@corp/auth/token.js:12:3)',
];
const SECRET_VALUES = [
  { pwd: 'hunter2' },
  { db: { pass: 'hunter2' } },
  [['Authorization', 'hunter2']],
  ['Host', 'a.test', 'Cookie', 'hunter2'],
  ['db', '--password', 'hunter2'],
  { value: 'hunter2', name: 'password' },
  { Key: 'API_TOKEN', Value: 'hunter2' },
  { 'https://ann:hunter2@a.test': 1 },
];

const withSecret = (text, secret = 'hunter2') => text.replaceAll('§', secret);

/** What the log and an operator are shown of one value. */
async function shown({ app, logs }, value) {
  app.runtime.log.info('line', { value });
  const jid = await app.push({ worker: 'Any', args: [value] });
  return { logged: logs.at(-1).value, listed: (await app.admin.job(jid)).args[0] };
}

describe('logs and operators', () => {
  test('see no secret, in a text or under a name', async ({ app, logs }) => {
    for (const value of [...SECRET_TEXTS.map((text) => withSecret(text)), ...SECRET_VALUES]) {
      const { logged, listed } = await shown({ app, logs }, value);
      expect.soft(JSON.stringify(listed)).not.toContain('hunter2');
      expect(logged).toEqual(listed);
    }
  });

  test('see plain words as they are', async ({ app, logs }) => {
    for (const value of [
      ...PLAIN_TEXTS,
      ['password_reset', 7],
      { name: 'plan', value: 'free', passCount: 2 },
    ])
      expect.soft(await shown({ app, logs }, value)).toEqual({ logged: value, listed: value });
  });
});

test.for([
  ['GET /a?token=§&page=2&debug failed; n=1', 'GET /a?token=[masked]&page=2&debug failed; n=1'],
  ['password=§&page=2', 'password=[masked]&page=2'],
  ['password=§ user=ann; n=1', 'password=[masked] user=ann; n=1'],
  ['Password=a&§;Server=db', 'Password=[masked];Server=db'],
  ['password: one §, user: ann', 'password: [masked], user: ann'],
  ['token: § has expired', 'token: [masked] has expired'],
  ['mysql --password § db', 'mysql --password [masked] db'],
  ['password:\n  §\n    at check (a.js)', 'password:\n  [masked]\n    at check (a.js)'],
])('what follows the secret stays readable in %j', ([text, expected], { app, logs }) => {
  app.runtime.log.info(withSecret(text));
  expect(logs.at(-1).msg).toBe(expected);
});

test('a secret is masked whatever is around it, and masking again changes nothing', ({ app, logs }) => {
  const masked = (text) => {
    app.runtime.log.info(text);
    return logs.pop().msg;
  };
  const plain = fc.constantFrom(...PLAIN_TEXTS);
  const secret = fc.stringMatching(/^[A-Za-z0-9]{4,12}$/).map((text) => `Zq${text}`);
  const secretText = fc.constantFrom(...SECRET_TEXTS.filter((text) => !text.startsWith('cut')));
  fc.assert(
    fc.property(plain, secretText, secret, plain, (before, text, value, after) => {
      const once = masked(`${before}\n${withSecret(text, value)}\n${after}`);
      expect(once).not.toContain(value);
      expect(once.startsWith(before) && once.endsWith(after), once).toBe(true);
      expect(masked(once)).toBe(once);
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test('no search, filter or grouping gives a secret away', async ({ app }) => {
  const values = [...SECRET_VALUES, ...SECRET_TEXTS.map((text) => withSecret(text))];
  for (const value of [...values, ...values]) await app.push({ worker: 'Any', args: [value] });

  expect((await app.admin.jobs({ text: 'hunt' })).jobs).toEqual([]);
  expect(JSON.stringify(await app.admin.backlog())).not.toContain('hunter2');
  for (const path of ['0.value', '0.0.1']) {
    expect((await app.admin.jobs({ args: { [path]: 'hunter2' } })).jobs).toEqual([]);
    expect(JSON.stringify(await app.admin.backlog({ path }))).not.toContain('hunter2');
  }
});

test('a huge text that is made of the starts of secrets can be searched', async ({ app, redis }) => {
  const starts = [
    'token',
    '://:',
    'token=[',
    'token="\\',
    'cookie: a="',
    'pass: ',
    'token:\n ',
    'a://:1/',
    'key:"pwd",value:[',
    'value:"',
    '-----BEGIN PRIVATE KEY-----',
  ];
  for (const [jid, start] of starts.entries()) {
    const args = [`needle ${start.repeat(400_000 / start.length)}`];
    await redis.lpush('queue:default', JSON.stringify({ class: 'Any', jid: String(jid), args }));
  }
  await redis.sadd('queues', 'default');

  expect((await app.admin.jobs({ text: 'needle', budget: '1m' })).jobs).toHaveLength(starts.length);
});
