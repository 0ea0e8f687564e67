// The command behind `npm run chaos`.
import { Command, InvalidArgumentError, Option } from 'commander';
import { FAULTS } from './faults.js';
import { runChaos } from './harness.js';

const MOST_SHOWN = 20;

function positive(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above zero.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .description('Breaks servers, producers, the network and Redis under load, then checks the guarantees.')
  .option('--seed <number>', 'chooses the faults and the jobs', positive, 1)
  .option('--minutes <number>', 'how long to go on', positive, 1)
  .addOption(
    new Option('--jobs <number>', 'go on until this many are enqueued')
      .argParser(positive)
      .conflicts('minutes'),
  )
  .option('--rate <number>', 'the most jobs to enqueue a second', positive, 2000)
  .addOption(new Option('--faults <names...>', 'only these faults').choices(Object.keys(FAULTS)))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());

const { violations, faults, figures, folder } = await runChaos({
  ...options,
  signal: interrupt.signal,
  log: console.error,
});

console.table(faults);
console.table(figures);
if (violations.length === 0) {
  console.log('Every guarantee held.');
} else {
  for (const violation of violations.slice(0, MOST_SHOWN)) console.log(violation);
  console.log(`Violations: ${violations.length}. The ledger and the logs are in ${folder}.`);
  process.exitCode = 1;
}
