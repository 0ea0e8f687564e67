import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { arch, availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';
import { LIBRARIES, PEERS } from '../libraries/index.js';
import { spread } from './statistics.js';

const WIDTH = 110;

async function versionOf(name) {
  const folder = name === 'yardmaster' ? '' : `node_modules/${name}/`;
  return JSON.parse(await readFile(new URL(`../../${folder}package.json`, import.meta.url))).version;
}

export async function describeSetting({ rounds, seconds, profile = false }) {
  const packages = [...Object.keys(LIBRARIES), 'ioredis'];
  const redis = execFileSync(process.env.REDIS_SERVER ?? 'redis-server', ['--version'], { encoding: 'utf8' });
  return {
    versions: Object.fromEntries(
      await Promise.all(packages.map(async (name) => [name, await versionOf(name)])),
    ),
    node: process.versions.node,
    redis: redis.replace(/ server v=(\S+).*/s, ' $1'),
    system: `${type()} ${release()} ${arch()}`,
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    loadBefore: loadavg()[0],
    rounds,
    seconds,
    profile,
  };
}

const wrap = (text) => text.replace(new RegExp(`(.{1,${WIDTH}})(?: |$)`, 'g'), '$1\n').trimEnd();

export function formatSetting(setting) {
  const { versions, node, redis, system, cpu, cores, memoryGiB, loadBefore, rounds, seconds, profile } =
    setting;
  const packages = Object.entries(versions).map(([name, version]) => `${LIBRARIES[name] ?? name} ${version}`);
  const notes = [
    'Each run has its own processes and a fresh Redis on loopback, without persistence. Jobs do nothing.',
    'Yardmaster has default settings; peers are tuned, and remove finished jobs.',
    `Figures are medians of ${rounds} interleaved ${rounds === 1 ? 'round' : 'rounds'}; ± is the farthest round.`,
    `Runs sized by time aim at ${seconds} s, so each library gets its own number of jobs.`,
    'Above 1x, Yardmaster is better.',
    ...(profile ? ['Profiling slows Yardmaster down; the profiles are in bench/profiles/.'] : []),
  ];
  return [
    `${packages.join(', ')}; Node ${node}; ${redis}`,
    `${cpu}, ${cores} cores, ${memoryGiB} GiB; ${system}; load average ${loadBefore.toFixed(2)} at the start`,
    wrap(notes.join(' ')),
  ].join('\n');
}

const formatNumber = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 }).format;

function formatMedian({ medians, samples, better }, library) {
  if (!(library in medians)) return '';
  const showsSpread = better !== undefined && samples[library].length > 1;
  return (
    formatNumber(medians[library]) + (showsSpread ? ` ±${Math.round(spread(samples[library]) * 100)}%` : '')
  );
}

function formatTarget({ text, met }) {
  if (met === undefined) return `${text}: not judged`;
  return `${text}: ${met ? 'met' : 'MISSED'}`;
}

function formatTable(rows) {
  const columns = [
    { cell: (row, index) => (row.case === rows[index - 1]?.case ? '' : row.case) },
    { cell: (row) => row.label },
    ...Object.entries(LIBRARIES).map(([library, title]) => ({
      title,
      isNumber: true,
      cell: (row) => formatMedian(row, library),
    })),
    ...PEERS.map((peer) => ({
      title: `vs ${LIBRARIES[peer]}`,
      isNumber: true,
      cell: ({ advantages }) => (advantages[peer] === undefined ? '' : `${formatNumber(advantages[peer])}x`),
    })),
    { title: 'Target', cell: (row) => row.targets.map(formatTarget).join('; ') },
  ];
  const padded = columns.flatMap(({ title = '', isNumber, cell }) => {
    const cells = rows.map((row, index) => cell(row, index) ?? '');
    if (cells.every((text) => text === '')) return [];
    const width = Math.max(...[title, ...cells].map((text) => text.length));
    return [[title, ...cells].map((text) => (isNumber ? text.padStart(width) : text.padEnd(width)))];
  });
  return padded[0]
    .map((_, line) => `  ${padded.map((column) => column[line]).join('  ')}`.trimEnd())
    .join('\n');
}

export function formatScenario({ name, method, rows }) {
  return `\n${wrap(`${name.toUpperCase()}. ${method}`)}\n${formatTable(rows)}`;
}

export function formatSummary(results, seconds) {
  const targets = results.flatMap(({ rows }) => rows).flatMap((row) => row.targets);
  const count = (verdict) => targets.filter(({ met }) => met === verdict).length;
  const verdicts = `${count(true)} met, ${count(false)} missed, ${count(undefined)} not judged`;
  return `\nTargets: ${verdicts}. The benchmark took ${Math.round(seconds)} s.`;
}
