import fc from 'fast-check';
import { expect, test } from 'vitest';
// Redis's clock decides when a tick fires, and a test cannot set that to a night of daylight saving.
import { Schedule } from '../dist/features/cron/schedule.js';

const HOUR = 3_600_000;
const SPRING = Date.parse('2027-03-14T07:00Z');
const AUTUMN = Date.parse('2027-11-07T06:00Z');

function ticks(expression, after, until, zone = 'America/New_York') {
  const schedule = new Schedule(expression, zone);
  const found = [];
  for (let tick = schedule.next(after); tick <= until; tick = schedule.next(tick)) found.push(tick);
  return found;
}

const around = (expression, change) => ticks(expression, change - 36 * HOUR, change + 36 * HOUR);
const inUtc = (times) => times.map((time) => new Date(time).toISOString().slice(5, 16));

test('a daily job runs once a day through both changes of the clocks', () => {
  expect(inUtc(around('30 1 * * *', SPRING))).toEqual(['03-13T06:30', '03-14T06:30', '03-15T05:30']);
  expect(inUtc(around('30 2 * * *', SPRING))).toEqual(['03-13T07:30', '03-14T07:00', '03-15T06:30']);
  expect(inUtc(around('30 1 * * *', AUTUMN))).toEqual(['11-06T05:30', '11-07T05:30', '11-08T06:30']);
  expect(inUtc(around('30 2 * * *', AUTUMN))).toEqual(['11-06T06:30', '11-07T07:30', '11-08T07:30']);
});

test.for([SPRING, AUTUMN])('a job every 15 minutes has no gap and no double around %i', (change) => {
  const times = around('*/15 * * * *', change);
  expect(new Set(times.slice(1).map((time, index) => time - times[index]))).toEqual(new Set([HOUR / 4]));
});

test('whenever a server looks, it finds the same ticks as one that has followed them all', () => {
  const expressions = ['30 1 * * *', '30 2 * * *', '*/15 * * * *', '0,30 1-3 * * *', '10 */20 2 * * *'];
  const moment = fc.integer({ min: -3 * HOUR, max: 3 * HOUR });
  fc.assert(
    fc.property(
      fc.constantFrom(...expressions),
      fc.constantFrom(SPRING, AUTUMN),
      moment,
      moment,
      (expression, change, a, b) => {
        const [after, until] = [change + Math.min(a, b), change + Math.max(a, b)];
        const between = ticks(expression, change - 4 * HOUR, until).filter((tick) => tick > after);
        const schedule = new Schedule(expression, 'America/New_York');
        expect(schedule.latest(after, until)).toBe(between.at(-1));
        expect(schedule.count(after, until + 1)).toBe(between.length);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});
