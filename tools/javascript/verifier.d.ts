// What house.js uses from the verifier's other files, which share its script and have no types of their own.

/** An object from an evidence file. Its fields may hold anything until they have been checked. */
type Json = Record<string, any>;
type Seat = { seat: number; player: string; chips: number; status: string };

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
