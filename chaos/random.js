import { createHash } from 'node:crypto';

/** Random choices that a seed decides. Each `stream` of a seed is independent of the others. */
export class Random {
  #draws = 0;

  constructor(seed, stream) {
    this.name = `${seed} ${stream}`;
  }

  between(low, high) {
    const digest = createHash('md5')
      .update(`${this.name} ${this.#draws++}`)
      .digest();
    return low + (digest.readUInt32BE() % (high - low + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Endless, in rounds that hold each item once, so that a short run leaves none out. */
  *deal(items) {
    for (;;) {
      const deck = [...items];
      while (deck.length > 0) yield deck.splice(this.between(0, deck.length - 1), 1)[0];
    }
  }
}
