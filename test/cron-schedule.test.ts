import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Yardmaster } from 'yardmaster';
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

test('each of several times of day runs once when the clocks go back', () => {
  expect(inUtc(ticks('30 1,13 * * *', AUTUMN - HOUR, AUTUMN + 13 * HOUR))).toEqual([
    '11-07T05:30',
    '11-07T18:30',
  ]);
});

test('a yearly tick at a skipped time is found from any time of the year', () => {
  const schedule = new Schedule('30 2 14 3 *', 'America/New_York');
  for (let days = 0; days < 360; days += 7) expect(schedule.next(SPRING - 1 - days * 24 * HOUR)).toBe(SPRING);
});

const MINUTE = 60_000;
/** A zone, a change of its clocks, and its offsets before and after that, in hours. */
const CHANGES = [
  ['America/New_York', '2027-03-14T07:00Z', -5, -4],
  ['America/New_York', '2027-11-07T06:00Z', -4, -5],
  ['Europe/Berlin', '2027-03-28T01:00Z', 1, 2],
  ['Europe/Berlin', '2027-10-31T01:00Z', 2, 1],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z', 11, 10.5],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z', 10.5, 11],
  ['America/Santiago', '2024-04-07T03:00Z', -3, -4],
  ['America/Santiago', '2024-09-08T04:00Z', -4, -3],
  ['Antarctica/Troll', '2027-10-31T01:00Z', 2, 0],
  ['Pacific/Apia', '2011-12-30T10:00Z', -10, 14],
  ['Asia/Kathmandu', '2027-06-01T20:00Z', 5.75, 5.75],
];
const upTo = (end, step = 1) => Array.from({ length: end / step }, (_, index) => index * step);
const field = (values, shorthands) =>
  fc.oneof(
    fc.subarray(values, { minLength: 1 }).map((some) => [some.join(), some]),
    fc.constantFrom(...shorthands),
  );

/** Watches the zone's clock minute by minute. */
function model([minutesText, minutes], [, hours], [, when, before, after]) {
  const change = Date.parse(when);
  const matches = (wall) => minutes.includes(wall % 60) && hours.includes(Math.floor(wall / 60) % 24);
  const isHourly = hours.length === 24;
  const found = [];
  let highest;
  for (let time = change - 6 * HOUR; time <= change + 30 * HOUR; time += MINUTE) {
    const wall = (time + (time < change ? before : after) * HOUR) / MINUTE;
    highest ??= wall - 1;
    const passed = upTo(Math.max(wall - highest, 0)).map((back) => wall - back);
    const isAgain = matches(wall) && (isHourly || minutesText.includes('*'));
    if (isAgain || (!isHourly && passed.some(matches))) found.push(time);
    highest = Math.max(highest, wall);
  }
  return found;
}

test('whenever a server looks, it finds the ticks that a watcher of the clock would', () => {
  const minutes = field(
    [0, 15, 30, 45, 59],
    [
      ['*/20', upTo(60, 20)],
      ['0-2', upTo(3)],
    ],
  );
  const hours = field(
    [0, 1, 2, 3, 13, 23],
    [
      ['*', upTo(24)],
      ['0-23', upTo(24)],
      ['*/2', upTo(24, 2)],
    ],
  );
  const moment = fc.oneof(
    fc.integer({ min: -4 * HOUR, max: 4 * HOUR }),
    fc.integer({ min: -8, max: 8 }).chain((n) => fc.constantFrom(n * 15 * MINUTE, n * 15 * MINUTE - 1)),
  );
  fc.assert(
    fc.property(minutes, hours, fc.constantFrom(...CHANGES), moment, moment, (minute, hour, change, a, b) => {
      const [after, until] = [Math.min(a, b), Math.max(a, b)].map((ms) => Date.parse(change[1]) + ms);
      const later = model(minute, hour, change).filter((tick) => tick > after);
      const between = later.filter((tick) => tick <= until);
      const schedule = new Schedule(`${minute[0]} ${hour[0]} * * *`, change[0]);
      expect(schedule.next(after)).toBe(later[0]);
      expect(schedule.latest(after, until)).toBe(between.at(-1));
      expect(schedule.count(after, until + 1)).toBe(between.length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a zone has to be one of IANA's names", () => {
  const app = new Yardmaster();
  const job = app.worker({ name: 'Report' }).job();
  const isTaken = (timeZone, index) => {
    try {
      app.cron(`entry-${index}`, { schedule: '@daily', timeZone, job });
      return true;
    } catch {
      return false;
    }
  };
  const names = [
    'UTC',
    'EST',
    'CET',
    'GB',
    'US/Pacific',
    'Asia/Kolkata',
    'Etc/GMT+5',
    'EST5EDT',
    'Europe/Kyiv',
  ];
  const others = [
    'PST',
    'IST',
    'bst',
    'CST',
    '+01:00',
    '-0500',
    'GMT+1',
    'SystemV/EST5',
    'US/Pacific-New',
    '',
  ];
  expect([...names, ...others].filter(isTaken)).toEqual(names);
});
