// The types of /client.js. Tables, records and rounds are as the API's spec describes them.

export interface Options {
  /** Where the API is, such as "https://cards.example/bank". */
  address: string;
  table: string;
  /** A player's token, from POST /v1/player-tokens. */
  token: string;
  /** Called when the token has expired. It must give one for the same player. */
  renewToken?: () => Promise<string>;
  /** Called after any change to the client, with the records that are new. */
  onChange?: (client: Client, news: TableRecord[]) => void;
  /** Called with something that the player must be told now, such as a receipt that came too late. */
  onWarning?: (words: string) => void;
  /** The operator's JWKS, if you have a copy that you trust. By default, each key is kept as it was first served. */
  keys?: object;
  /** Where receipts, refusals and cuts are kept: by default localStorage, or else memory. */
  storage?: { getItem(name: string): string | null; setItem(name: string, value: string): void };
}

/** "expired" is while no good token can be had, and "ended" once the player is not at the table. */
export type Status = "live" | "reconnecting" | "expired" | "ended";

export interface Move {
  command: string;
  player: string | null;
  /** The bounds of its number, if it has one. */
  min: number | null;
  max: number | null;
}

export interface Table {
  id: string;
  version: number;
  phase: string;
  banker: string | null;
  bank: number;
  round: number;
  seats: { seat: number; player: string; chips: number; status?: string }[];
  bets: { player: string; amount: number }[];
  actions: Move[];
  deadline: string | null;
  [field: string]: any;
}

export interface TableRecord {
  version: number;
  occurred_at: string;
  actor: string | null;
  event: { type: string; [field: string]: any };
  [field: string]: any;
}

export interface Answer {
  events: TableRecord[];
  table: Table;
  receipt: string;
}

export interface Check {
  table: string;
  round: number;
  /**
   * "unconfirmed": the records are true, but the operator may have known the cards, or ignored a move.
   * "unchecked": there is no verdict, so try again.
   */
  verdict: "verified" | "unconfirmed" | "unchecked" | "failed";
  /** Those against whom the cards cannot have been steered. */
  protects: "everyone" | string[];
  /** In sentences for the player. */
  reasons: string[];
  /** The texts of the files that `polish-bank verify` takes. */
  evidence: string;
  keys: string;
  receipts: string[];
  /** The signed refusals of this player's moves. `verify` takes them as it does receipts. */
  refusals: string[];
  /**
   * Without Ed25519, all but the signatures is checked. Without WebCrypto, as over plain HTTP, nothing is. Either way
   * the verdict is never "verified". It is null if the check stopped for another reason, and is worth trying again.
   */
  browserLacks: "ed25519" | "webcrypto" | null;
  /** The server says that it is a sandbox, and chose the winner. If it replaced this device's cut, the verdict is "failed". */
  isChosenDeal: boolean;
}

export interface Pause {
  since: string;
  /** The operator's, for the players. */
  message: string | null;
}

export interface Client {
  readonly player: string;
  /** The token's `room_url`. */
  readonly roomUrl: string | null;
  /** After their stay, it is as they left it. Null if they have never sat there. Their history can still be read. */
  readonly table: Table;
  /** The latest records of this stay. */
  readonly records: TableRecord[];
  readonly status: Status;
  /** The room's pause, if there is one. It is noticed once the table has stood still for a few seconds. */
  readonly pause: Pause | null;
  /** What this player may send now. */
  readonly moves: Move[];
  /** The command that is on its way, if any. */
  readonly pending: string | null;
  /** By round. Each that the player banked or bet in is checked as it ends. */
  readonly checks: Map<number, Check>;
  /** The server's time in milliseconds, for countdowns. */
  now(): number;
  /**
   * Sends a move, and retries under one idempotency key until it has an answer. It fills in the player, the round, the
   * entropy and a cut's position. A refusal is thrown as an Error with the problem's `code`, and so are
   * `paused`, and `too_many_requests` for a move that is past the player's limit of 60 a minute. A round's cut is fixed
   * the first time, so a later `position` is ignored.
   */
  send(command: string, fields?: { amount?: number; chips?: number; position?: number }): Promise<Answer>;
  check(round: number, table?: string): Promise<Check>;
  /** The player's rounds at all tables, newest first. */
  history(cursor?: string): Promise<{ items: Record<string, any>[]; cursor: string; has_more: boolean }>;
  statement(period?: { from?: string; to?: string }): Promise<Record<string, any>>;
  close(): void;
}

/** It resolves once the table has been read. */
export function connect(options: Options): Promise<Client>;
