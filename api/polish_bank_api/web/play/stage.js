// What is on the screen. That is the client's table, except in a deal: then the table waits while the cards turn.

/** @import { Client, Move, Table, TableRecord } from "../client.js" */
/** @import { Json } from "../common/values.js" */

/**
 * @typedef {object} Scene
 * @property {Client} client
 * @property {Table} table
 * @property {TableRecord[]} records
 * @property {Move[]} moves
 * @property {{ dealt: Json, turned: number } | null} deal while its cards are turning
 */

const AFTER_EACH_CARD_MS = [800, 650, 900, 600]; // the longest wait is for the last card
const SHORTEST_TURN_MS = 10_000; // the next player's clock runs meanwhile, so a shorter turn gets no suspense

export const wantsMotion = () => !document.hidden && !matchMedia("(prefers-reduced-motion: reduce)").matches;

export class Stage {
  /** @type {Scene | undefined} */
  scene;
  /** @type {TableRecord[]} held back until the cards have turned */
  #news = [];
  /** @type {number | undefined} */
  #timer;
  #draw;

  /** @param {(scene: Scene, news: TableRecord[]) => void} draw */
  constructor(draw) {
    this.#draw = draw;
  }

  /** @type {(client: Client, news: TableRecord[]) => void} */
  show(client, news) {
    const { scene } = this;
    const dealt = news.findLast(({ event }) => event.type === "cards_dealt")?.event;
    this.#news.push(...news);
    const { round, deadline } = client.table;
    const hasTime = !deadline || Date.parse(deadline) - client.now() >= SHORTEST_TURN_MS;
    if (!scene || scene.table.round !== round) this.#catchUp(client);
    else if (scene.deal) this.#draw(scene, []);
    else if (dealt?.round === round && hasTime && wantsMotion()) this.#turn(scene, dealt, 1);
    else this.#catchUp(client);
  }

  /** For a player who would rather not wait. */
  skip() {
    if (this.scene?.deal) this.#catchUp(this.scene.client);
  }

  /** @type {(before: Scene, dealt: Json, turned: number) => void} */
  #turn(before, dealt, turned) {
    const next = () => (turned < AFTER_EACH_CARD_MS.length ? this.#turn(before, dealt, turned + 1) : this.skip());
    this.#timer = setTimeout(next, AFTER_EACH_CARD_MS[turned - 1]);
    this.scene = { ...before, moves: [], deal: { dealt, turned } };
    this.#draw(this.scene, []);
  }

  /** @param {Client} client */
  #catchUp(client) {
    clearTimeout(this.#timer);
    const { table, records, moves } = client;
    this.scene = { client, table, records, moves, deal: null };
    this.#draw(this.scene, this.#news.splice(0));
  }
}
