import type { Tied } from '../../job/payload.js';
import { amended, type Claim, type Ticket } from '../../server/claim.js';
import type { Fetch } from '../../server/fetch.js';
import type { Errand } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { type Gate, isRuleGate, lineName } from './gate.js';
import type { Limit } from './options.js';

/** By family. One with no `most` is no limit. */
export type Limits = Record<string, Partial<Limit>>;

/** Jobs of one line, in order. */
interface Group {
  readonly line: string;
  readonly gates: readonly Gate[];
  readonly jobs: [claim: string, index: number, place: string, tied?: Tied | false, json?: string][];
}

/** A group that asks to start. */
export interface Ask extends Group {
  readonly tasks: Task[];
}

/** Lua writes an empty list as an object, so those are left out. */
export interface Answer {
  /** For each ask, how many of its jobs may start. The others are in line. */
  granted?: number[];
  /** Jobs that left a line in this turn. They come first in their queue's claim, in this order. */
  called?: { line: string; places: string[] }[];
  /** Those under which it gave permits. */
  limits?: Limits;
  /** The next time that a line of this capsule's may move by itself. */
  alarm?: { queue: string; ms: number };
  /** On a review: those that jobs are waiting under. */
  waitingLimits?: Limits;
  /** A change of limits has not reached every line yet. */
  isRescanning?: boolean;
}

/** How many there are of each permit. */
class Counts extends Map<string, number> {
  add(permit: string, change: number): void {
    const count = (this.get(permit) ?? 0) + change;
    if (count > 0) this.set(permit, count);
    else this.delete(permit);
  }
}

/** What Redis has told one capsule at the gates under one lease, to be told back if Redis loses turns. */
export class Account {
  readonly held = new Counts();
  /** By the last turn. Redis may have them as claimed again, and the next turn ends that claim. */
  parked: Group[] = [];
  #rewinds = 0;

  constructor(readonly ledger: Fetch['ledger']) {}

  get hasRedisLostTurns(): boolean {
    return this.ledger?.rewinds !== this.#rewinds;
  }

  /** Redis has answered an errand that returned these permits. */
  settle(returned: Counts): void {
    for (const [permit, count] of returned) this.held.add(permit, -count);
    this.parked = [];
    this.#rewinds = this.ledger?.rewinds ?? 0;
  }
}

/** All that one turn does at the gates. See errand.lua. */
export class GateErrand implements Errand {
  readonly asks = new Map<string, Ask>();
  readonly pauses: [gate: string, ms: number][] = [];
  readonly returned = new Counts();
  /** Those of the returned permits that count against a rate. */
  readonly used = new Counts();
  newLimits: Limits | undefined;
  review = false;
  skippedLines: string[] | undefined;
  readonly #putBacks: Group[] = [];

  constructor(
    private readonly account: Account,
    private readonly onAnswer: (errand: GateErrand, answer: Answer, claims: readonly Claim[]) => void,
  ) {}

  /** Returns false if the job needs a line of its own, and the errand has `mostLines` already. */
  ask(task: Task, gates: readonly Gate[], place: string, mostLines: number): boolean {
    const line = lineName(task.ticket.claim.queue, gates);
    const [ask, job] = [this.asks.get(line), parking(task.ticket, place)];
    if (ask) {
      ask.jobs.push(job);
      ask.tasks.push(task);
    } else if (this.asks.size < mostLines) this.asks.set(line, { line, gates, jobs: [job], tasks: [task] });
    else return false;
    return true;
  }

  /** Puts a job at its place in line, without asking. `json` is the job as edited. */
  putBack(ticket: Ticket, gates: readonly Gate[], place: string, json?: string): void {
    const line = lineName(ticket.claim.queue, gates);
    if (this.#putBacks.at(-1)?.line !== line) this.#putBacks.push({ line, gates, jobs: [] });
    this.#putBacks.at(-1)?.jobs.push(parking(ticket, place, json));
  }

  request(): Record<string, unknown> {
    const { hasRedisLostTurns, held, parked } = this.account;
    const putBacks = hasRedisLostTurns ? [...this.#putBacks, ...parked] : this.#putBacks;
    const asks = [...this.asks.values()];
    return {
      recount: hasRedisLostTurns ? Object.fromEntries(held) : undefined,
      pauses: this.pauses.length > 0 ? this.pauses : undefined,
      newLimits: this.newLimits,
      returned: this.returned.size > 0 ? this.#encodeReturned() : undefined,
      limits: workersLimits([...putBacks, ...asks]),
      putBacks: encodeGroups(putBacks),
      asks: encodeGroups(asks),
      review: this.review || undefined,
      skippedLines: this.skippedLines,
    };
  }

  skipIf({ skippedLines, ...request }: Record<string, unknown>): ['EXISTS', string, string] | undefined {
    return Object.values(request).some(Boolean) ? undefined : ['EXISTS', 'gated', '0'];
  }

  answered(answer: Answer, claims: readonly Claim[]): void {
    this.account.settle(this.returned);
    this.onAnswer(this, answer, claims);
  }

  #encodeReturned(): [permits: string[], counts: number[], used: number[]] {
    const permits = [...this.returned.keys()];
    return [permits, [...this.returned.values()], permits.map((permit) => this.used.get(permit) ?? 0)];
  }
}

function parking(ticket: Ticket, place: string, edited?: string): Group['jobs'][number] {
  const { claim, index, tied } = ticket;
  const json = amended(ticket, edited);
  if (json) return [claim.name, index, place, tied ?? false, json];
  return tied ? [claim.name, index, place, tied] : [claim.name, index, place];
}

function encodeGroups(groups: readonly Group[]): unknown[] | undefined {
  return groups.length > 0 ? groups.map(({ line, jobs }) => [line, jobs]) : undefined;
}

/** Redis has a worker's limits only while some of its jobs wait, so they come with its jobs. */
function workersLimits(groups: readonly Group[]): Limits | undefined {
  if (groups.length === 0) return undefined;
  const limits: Limits = {};
  for (const { gates } of groups)
    for (const gate of gates) if (gate.limit?.most && !isRuleGate(gate)) limits[gate.family] = gate.limit;
  return limits;
}
