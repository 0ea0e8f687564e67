import { appFile, LEASE, saying, test } from './fleet.js';

const FIVE_MINUTES = 300_000;

const skewed = (ms) => ({ SKEW: String(ms), NODE_OPTIONS: `--import=${appFile('skewed-clock')}` });

for (const skew of [FIVE_MINUTES, -FIVE_MINUTES]) {
  test.concurrent(`delays and leases follow Redis's clock, with a producer ${skew} ms out and a server the other way`, async ({
    fleet,
    project,
    redis,
    expect,
  }) => {
    const redisTime = async () => (await redis.time()).reduce((seconds, micros) => +seconds + micros / 1e6);
    const server = await fleet.serve({}, skewed(-skew));
    const watcher = await fleet.serve({ queues: ['mailers'] }, skewed(skew));
    project.write({
      'produce.js': `
        import { Yardmaster } from 'yardmaster';
        await new Yardmaster().worker({ name: 'Held' }).performIn('${LEASE}ms', 0);`,
    });

    const before = await redisTime();
    await project.node(['produce.js'], skewed(skew)).exited;
    await expect.poll(() => fleet.ids('start')).toEqual([0]);

    const [claim] = await redis.keys('yardmaster:claim:*');
    const job = JSON.parse(await redis.lindex(claim, 0));
    expect(job.created_at).toBeGreaterThan(before);
    expect(job.enqueued_at - job.created_at).toBeGreaterThan(LEASE / 1000 - 0.002);
    expect(job.enqueued_at).toBeLessThan(await redisTime());
    expect(saying([...server.logs, ...watcher.logs], /Recovered|taken for dead/)).toEqual([]);
  });
}
