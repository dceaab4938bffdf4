// What the typed scripts use from files.js, rules.js and audit.js, which have no types of their own.

/** An object from an evidence file. Its fields may hold anything until they have been checked. */
type Json = Record<string, any>;
type Seat = { seat: number; player: string; chips: number; status: string };

declare class Unusable extends Error {}
declare const MAX_FILE_BYTES: number;
declare function isObject(value: unknown): value is Json;
declare function isString(value: unknown): value is string;
declare function fromBase64(text: string): Uint8Array;
declare function fromBase64url(text: string): Uint8Array;
declare function textOf(bytes: Uint8Array): string;
declare function parseJson(text: string): any;
declare function readEvidence(bytes: Uint8Array): Json;
declare function readKeys(bytes: Uint8Array): Map<string, string>;
declare function readKeptReceipt(bytes: Uint8Array): string;
declare function sha256(bytes: Uint8Array): Promise<string>;
declare function canonical(value: unknown): string;
declare function checkRecord(record: Json, last?: Json): Promise<Finding[]>;
declare function tableAfter(records: Json[]): Promise<(Table & { id: string }) | null>;
declare function fingerprint(x: string): Promise<string>;
declare function verify(evidence: Json, keys: Map<string, string>, keptReceipts: string[]): Promise<Outcome>;

declare function stabs(card: string, bankers: string): boolean;
declare function shuffled(pack: number, seed: string, tableId: string, round: number, entropy: unknown[]): Promise<string[]>;
declare const MAX_AMOUNT: number;
declare const CHIP_LIMIT: number;
declare class Refused extends Error {}
declare function demand(condition: unknown, otherwise: string): asserts condition;
declare function within(number: unknown, least: number, most: number): boolean;
declare function isText(text: unknown): boolean;
declare function isReference(text: unknown): boolean;
declare function areRules(rules: Json): boolean;
declare function playAgain(table: Table, recorded: Json[]): void | Promise<void>;

declare class Table {
  rules: Json;
  phase: string;
  seats: Seat[];
  banker: string | null;
  bank: number;
  round: number;
  bets: { player: string; amount: number }[];
  cutter: string;
  now: number;
  turnBegan: number;
  events: Json[];
  get isOpen(): boolean;
  get isLastRound(): boolean;
  get room(): number;
  get chips(): number;
  get punters(): Seat[];
  buyChips(event: Json): void;
  startRound(event: Json): void;
  placeBet(event: Json): void;
  closeBetting(event: Json): void;
  surrenderBank(): void;
  deal(player: string | null, position: number, entropy: string | null): Promise<void>;
  void(reason: string): void;
  handOver(reason: string, newBanker: string | null): void;
  seatOf(player: string | null): Seat;
  hasBet(player: string): boolean;
  say(type: string, fields: Json): void;
}
