// The pack: its shuffle, and which card beats which.

import { fromHex, hmac, utf8 } from "../common/bytes.js";

const RANKS = "23456789TJQKA".split("");
const SUITS = "cdhs".split("");

/**
 * @param {string} card
 * @param {string} bankers
 */
export const beats = (card, bankers) => card[1] === bankers[1] && RANKS.indexOf(card[0]) > RANKS.indexOf(bankers[0]);

/**
 * The top four cards, and who wins with them.
 * @param {string[]} pack
 */
export function topOf([bankers, ...rest]) {
  const punters = rest.slice(0, 3);
  return { bankers, punters, winner: punters.some((card) => beats(card, bankers)) ? "punters" : "banker" };
}

/**
 * @param {number} pack how many cards it has
 * @param {string} seed in hex
 * @param {string} tableId
 * @param {number} round
 * @param {(string | null)[]} entropy
 */
export async function shuffled(pack, seed, tableId, round, entropy) {
  const key = await hmac(fromHex(seed), utf8(JSON.stringify(["polish-bank/shuffle/1", tableId, round, entropy])));
  const cards = SUITS.flatMap((suit) => RANKS.slice(-pack / 4).map((rank) => rank + suit));
  /** @type {number[]} */
  let bytes = [];
  let counter = 0;
  for (let choices = pack; choices > 1; ) {
    if (!bytes.length) {
      const block = new DataView(new ArrayBuffer(4));
      block.setUint32(0, counter++);
      // oxlint-disable-next-line no-await-in-loop -- how many blocks are needed depends on the bytes
      bytes = [...(await hmac(key, block))];
    }
    const [byte] = bytes.splice(0, 1);
    if (byte >= 256 - (256 % choices)) continue;
    const drawn = byte % choices--;
    [cards[choices], cards[drawn]] = [cards[drawn], cards[choices]];
  }
  return cards;
}
