import { DAY, SECOND } from '../../support/duration.js';
import { type Reader, text } from '../../support/options.js';

/** Intl also knows offsets, Java's abbreviations such as the ambiguous `IST`, and names that IANA has withdrawn. */
const NOT_IANA =
  /^([^a-z].*|(?!CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)[a-z]{3}|SystemV\/.*|US\/Pacific-New|Canada\/East-Saskatchewan)$/i;

export const timeZone: Reader<string> = (value, place) => {
  const name = text(value, place);
  if (!NOT_IANA.test(name) && isKnown(name)) return name;
  return place.expected("a time zone's IANA name, such as 'Europe/Berlin'", value);
};

function isKnown(name: string): boolean {
  try {
    return Boolean(new Zone(name));
  } catch {
    return false;
  }
}

/** A time zone's offsets from UTC. Those and times are in milliseconds. */
export class Zone {
  readonly #format: Intl.DateTimeFormat;

  constructor(name: string) {
    this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  offsetAt(time: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(this.#format.format(time)) ?? [];
    return (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes)) * SECOND;
  }

  /** When the clocks change after `after`, up to `until`. Changes that cancel out are passed over, unless one is near. */
  changeIn(after: number, until: number): number | undefined {
    const offset = this.offsetAt(after);
    let end = [Math.min(after + DAY, until), until].find((time) => this.offsetAt(time) !== offset);
    for (let start = after; end !== undefined && end - start > 1; ) {
      const middle = Math.floor((start + end) / 2);
      if (this.offsetAt(middle) === offset) start = middle;
      else end = middle;
    }
    return end;
  }

  /** Whether the clocks have shown this time before, as they have just gone back. */
  isRepeated(time: number): boolean {
    const earlier = this.offsetAt(time - DAY);
    const setBack = earlier - this.offsetAt(time);
    return setBack > 0 && this.offsetAt(time - setBack) === earlier;
  }
}
