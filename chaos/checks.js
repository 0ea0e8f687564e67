// Holds a finished run against the guarantees.
import { causeForRepeat, wasStalled } from './leases.js';
import { WORKLOADS } from './workloads.js';

/** Returns the violations, as sentences, and some figures. `dead` is the dead set's entries. */
export function audit({ ledger, site, dead, leftovers }) {
  const members = new Map(site.members.map((member) => [member.name, member]));
  const figures = {
    acknowledged: 0,
    'reported not written': 0,
    'may have been written': 0,
    runs: 0,
    lost: 0,
  };
  const count = (name, amount = 1) => {
    figures[name] = (figures[name] ?? 0) + amount;
  };
  const violations = [];
  // A tick can die of crashes before it has ever started.
  for (const entry of dead)
    Object.assign(ledger.jobs.get(entry.ties?.cron?.tick ?? entry.args[0]) ?? {}, { dead: entry });

  for (const job of ledger.jobs.values()) {
    const { id, written, runs } = job;
    count({ yes: 'acknowledged', no: 'reported not written', maybe: 'may have been written' }[written]);
    count('runs', runs.length);
    if (written === 'no' && runs.length > 0) violations.push(`job ${id} was reported not written, yet ran`);

    const diedOfCrashes = job.dead?.error_message?.includes('crashed');
    if (job.dead) count(diedOfCrashes ? 'dead of crashes' : 'dead after its retries');
    if (diedOfCrashes && !isPoison(job)) {
      violations.push(`job ${id} was blameless, and died: ${job.dead.error_message}`);
    } else if ((written === 'yes' || runs.length > 0) && !isDone(job)) {
      count('lost');
      violations.push(job.dead ? `job ${id} died: ${job.dead.error_message}` : `job ${id} was lost`);
    }

    for (const cause of repeats(runs, (run) => causeForRepeat(run, members.get(run.process), site.outages))) {
      count(`second runs: ${cause ?? 'no permitted cause'}`);
      if (!cause) violations.push(`job ${id} ran again without a permitted cause: ${JSON.stringify(runs)}`);
    }
  }

  for (const [name, { check }] of WORKLOADS) {
    const offers = ledger.offers.filter(({ workload }) => workload === name);
    for (const broken of check?.({ offers, jobs: offers.flatMap(({ jobs }) => jobs) }) ?? [])
      violations.push(`${name}: ${broken}`);
  }
  for (const key of leftovers) violations.push(`the key ${key} was left over`);
  const poisons = [...ledger.jobs.values()].filter(isPoison);
  const poisoned = new Set(poisons.flatMap(({ runs }) => runs.map(({ process }) => process)));
  for (const member of site.members) {
    const { name, endedBy, hasEndedWell } = member;
    if (endedBy !== 'failing to start' && !hasEndedWell && !poisoned.has(name))
      violations.push(`${name} crashed`);
    if (wasStalled(member, site.outages))
      violations.push(`${name} stopped beating while nobody read its output`);
  }
  return { violations, figures };
}

function isDone(job) {
  const workload = WORKLOADS.get(job.offer.workload);
  return workload.isDone?.(job) ?? (!job.dead && job.runs.some(({ outcome }) => outcome === 'succeeded'));
}

function isPoison({ offer }) {
  return offer.workload === 'poison';
}

/** Yields a cause, or undefined, for each run of an attempt but one. That one needs none. */
function* repeats(runs, causeOf) {
  if (runs.length < 2) return;
  for (const attempt of new Set(runs.map((run) => run.attempt))) {
    const inOrder = runs.filter((run) => run.attempt === attempt).sort((a, b) => a.start - b.start);
    const causes = inOrder.map(causeOf);
    yield* causes.toSpliced(causes.lastIndexOf(undefined), 1);
  }
}
