// A client that cannot be told from another run of this file, until the file "restored" appears: as if both came from
// one memory snapshot. From then on its clocks run, but its random numbers are still its sibling's.
import crypto from 'node:crypto';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';

const [{ now }, { bigint }] = [Date, process.hrtime];
let draws = 0;
crypto.randomBytes = (outputLength) =>
  crypto.createHash('shake256', { outputLength }).update(`${draws++}`).digest();
syncBuiltinESMExports();
Object.defineProperty(process, 'pid', { value: 2 });
[Date.now, process.hrtime.bigint] = [() => 1, () => 1n];

const { Yardmaster } = await import('yardmaster');
const Mail = new Yardmaster().worker({ name: 'Mail' });
await Mail.performAsync('before');
console.log('Snapshot');

while (!fs.existsSync('restored')) await sleep(10);
[Date.now, process.hrtime.bigint] = [now, bigint];
for (const number of [1, 2, 3]) await Mail.performAsync(process.env.NAME, number);
