// The rules of Polish Bank, written apart from the server's. Each method of Table is a command: it throws
// a Refused if the rules forbid it, and otherwise changes the table and adds its events to `events`.
// A field that is given as undefined belongs to game 2, and must be absent here.

class Refused extends Error {}

const RANKS = "23456789TJQKA";
const MAX_AMOUNT = 1e12;
const CHIP_LIMIT = 1e15;

const within = (number, least, most) => Number.isInteger(number) && least <= number && number <= most;
const isText = (text, most = 128) =>
  isString(text) && within([...text].length, 1, most) && !/[\p{Cc}\p{Cs}]/u.test(text);
const isReference = (text) => text === null || isText(text);
const isEntropy = (text) => text === null || (isString(text) && /^[\w-]{16,64}$/.test(text));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const stabs = (card, bankers) => card[1] === bankers[1] && RANKS.indexOf(card[0]) > RANKS.indexOf(bankers[0]);

function demand(condition, otherwise) {
  if (!condition) throw new Refused(otherwise);
}

function areRules(rules) {
  return isObject(rules) &&
    isString(rules.unit) && /^[\w.-]{1,32}$/.test(rules.unit) &&
    [32, 52].includes(rules.pack) && within(rules.seats, 2, 12) &&
    within(rules.min_bet, 1, MAX_AMOUNT) && within(rules.deposit, 2 * rules.min_bet, MAX_AMOUNT) &&
    (rules.max_bet === null || within(rules.max_bet, rules.min_bet, MAX_AMOUNT)) &&
    (rules.turn_seconds === null || within(rules.turn_seconds, 1, 86400));
}

async function hmac(key, message) {
  const secret = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", secret, message));
}

const fromHex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));

async function shuffled(pack, seed, tableId, round, entropy) {
  const key = await hmac(fromHex(seed), utf8(JSON.stringify(["polish-bank/shuffle/1", tableId, round, entropy])));
  const cards = [..."cdhs"].flatMap((suit) => [...RANKS.slice(-pack / 4)].map((rank) => rank + suit));
  let bytes = [];
  let counter = 0;
  for (let choices = pack; choices > 1; ) {
    if (!bytes.length) {
      const block = new DataView(new ArrayBuffer(4));
      block.setUint32(0, counter++);
      bytes = [...(await hmac(key, block))];
    }
    const byte = bytes.shift();
    if (byte >= 256 - (256 % choices)) continue;
    const drawn = byte % choices--;
    [cards[choices], cards[drawn]] = [cards[drawn], cards[choices]];
  }
  return cards;
}

class Table {
  phase = "empty";
  seats = [];
  banker = null;
  bank = 0;
  round = 0;
  bets = [];
  idleTurns = 0;

  constructor(id, { game, unit, deposit, pack, seats, min_bet, max_bet, turn_seconds, ...more }, now) {
    const { min_buy_in, share_room, max_bank_rounds, rake_bps, idle_seconds } = more;
    Object.assign(this, { id, now, turnBegan: now, events: [] });
    this.rules = { game, unit, deposit, pack, seats, min_bet, max_bet, turn_seconds, min_buy_in, share_room, max_bank_rounds, rake_bps, idle_seconds };
  }

  get isOpen() { return this.phase === "betting" || this.phase === "cutting"; }
  get isLastRound() { return this.bank >= 3 * this.rules.deposit; }
  get staked() { return sum(this.bets.map((bet) => bet.amount)); }
  get room() { return Math.floor(this.bank / 2) - this.staked; }
  get chips() { return this.bank + this.staked + sum(this.seats.map((seat) => seat.chips)); }
  get clockRests() { return this.idleTurns >= this.seats.length; }
  get deadline() {
    return this.rules.turn_seconds === null || this.clockRests ? null : this.turnBegan + 1000 * this.rules.turn_seconds;
  }
  get turnDeadline() { return this.deadline; }
  // The punters' seats, from the banker's left round to the banker's right.
  get punters() {
    const place = this.seats.findIndex((seat) => seat.player === this.banker);
    return [...this.seats.slice(place + 1), ...this.seats.slice(0, place)];
  }

  // Called when a history opens with this round_started. It says whether the rest of the position is possible.
  resume({ bank_rounds }) { return bank_rounds === undefined && this.seats.every((seat) => seat.status === undefined); }

  // Called after each command, for whatever follows from it.
  finish() {}

  // Called before each command, with its time and the seed that it published, if any.
  begin(now, seed, byClock) {
    demand(this.phase !== "closed", "The table is closed.");
    Object.assign(this, { now, seed, events: [] });
    if (byClock) return;
    if (this.clockRests) this.turnBegan = now;
    this.idleTurns = 0;
  }

  join({ player, seat, chips, reference }) {
    demand(isText(player) && isReference(reference) && within(chips, 0, MAX_AMOUNT), "It is malformed.");
    demand(!this.seats.some((each) => each.player === player), "The player is seated already.");
    demand(within(seat, 0, this.rules.seats - 1) && !this.seats.some((each) => each.seat === seat), "The seat is not free.");
    demand(this.chips + chips <= CHIP_LIMIT, "The table would hold too many chips.");
    this.seats = [...this.seats, { seat, player, chips, status: undefined }].sort((one, other) => one.seat - other.seat);
    this.say("player_joined", { player, seat, chips, reference });
    if (this.seats.length === 1) this.handOver("first_banker", player);
  }

  buyChips({ player, chips, reference }) {
    demand(isReference(reference) && within(chips, 1, MAX_AMOUNT), "It is malformed.");
    demand(this.chips + chips <= CHIP_LIMIT, "The table would hold too many chips.");
    this.seatOf(player).chips += chips;
    this.say("chips_bought", { player, chips, reference });
  }

  openBank({ banker }) {
    const { deposit } = this.rules;
    demand(banker === this.banker && this.phase === "awaiting_deposit", "It is not for them to open the bank now.");
    demand(this.seatOf(banker).chips >= deposit, "The banker cannot cover the deposit.");
    this.seatOf(banker).chips -= deposit;
    this.bank = deposit;
    this.enter("between_rounds");
    this.say("bank_opened", { banker, deposit });
  }

  startRound({ banker, commitment, seed_ref }) {
    demand(isString(commitment) && isString(seed_ref), "It is malformed.");
    demand(banker === this.banker && this.phase === "between_rounds", "It is not for them to start a round now.");
    this.commitment = commitment;
    this.enter("betting");
    this.say("round_started", {
      round: ++this.round, rules: this.rules, banker, bank: this.bank, last_round: this.isLastRound,
      seats: structuredClone(this.seats), commitment, seed_ref, bank_rounds: undefined,
    });
  }

  placeBet({ round, player, amount, entropy }) {
    const { min_bet, max_bet } = this.rules;
    const seat = this.seatOf(player);
    demand(isEntropy(entropy), "It is malformed.");
    demand(this.phase === "betting" && round === this.round, "That round is not taking bets.");
    demand(player !== this.banker && !this.hasBet(player), "That player may not bet now.");
    demand(within(amount, min_bet, Math.min(max_bet ?? MAX_AMOUNT, this.room, seat.chips)), "The amount is not allowed.");
    seat.chips -= amount;
    this.bets.push({ player, amount, entropy });
    this.say("bet_placed", { round, player, amount, entropy });
    const couldBet = (punter) => !this.hasBet(punter.player) && Math.min(punter.chips, this.room) >= min_bet;
    if (!this.punters.some(couldBet)) this.closeBetting({ round });
  }

  closeBetting({ round }) {
    demand(this.phase === "betting" && round === this.round && this.bets.length, "Betting cannot close now.");
    this.cutter = this.punters.findLast((seat) => this.hasBet(seat.player)).player;
    this.enter("cutting");
    this.say("betting_closed", { round, cutter: this.cutter });
  }

  async cut({ round, player, position, entropy }) {
    demand(this.phase === "cutting" && round === this.round && player === this.cutter, "It is not for them to cut now.");
    demand(within(position, 1, this.rules.pack - 1) && isEntropy(entropy), "The cut is not allowed.");
    await this.deal(player, position, entropy);
  }

  surrenderBank() {
    demand(this.banker !== null && !this.bets.length, "The bank cannot be surrendered now.");
    this.void("surrendered");
    this.handOver("surrendered");
  }

  leave({ player, reason, reference }) {
    const seat = this.seatOf(player);
    demand(isReference(reference), "It is malformed.");
    demand(player === this.banker ? !this.bets.length : !this.hasBet(player), "A bet is down.");
    if (player === this.banker) {
      this.void("left");
      this.handOver("left", this.punters[0]?.player ?? null);
    }
    this.#cashOut(seat, reason === "removed" ? reason : "left", reference);
  }

  voidRound({ round, note }) {
    demand(this.isOpen && round === this.round && isText(note, 1000), "That round cannot be voided.");
    this.void("operator", note);
  }

  closeTable() {
    this.void("table_closed");
    if (this.banker !== null) this.handOver("table_closed", null);
    for (const seat of this.seats) this.#cashOut(seat, "table_closed", null);
    this.phase = "closed";
    this.say("table_closed", { reason: undefined });
  }

  async timeOut() {
    if (this.phase === "cutting") return this.deal(null, 0, null);
    if (this.phase === "betting") return this.bets.length ? this.closeBetting(this) : this.void("no_bets");
    this.idleTurns++;
    this.handOver("timed_out");
  }

  restartTurn() {
    this.turnBegan = this.now;
    this.say("turn_restarted", { reason: "outage" });
  }

  async deal(player, position, entropy) {
    const { round, seed, rules, isLastRound } = this;
    this.say("pack_cut", { round, player, position, entropy });
    if (seed === null) return this.void("seed_lost");
    const pack = await shuffled(rules.pack, seed, this.id, round, [...this.bets.map((bet) => bet.entropy), entropy]);
    const [banker_card, ...punter_cards] = [...pack.slice(position), ...pack].slice(0, 4);
    this.say("cards_dealt", { round, seed, banker_card, punter_cards });

    const stabbed = punter_cards.some((card) => stabs(card, banker_card));
    this.bank += stabbed ? -2 * this.staked : this.staked;
    const payouts = this.#pay(stabbed ? 3 : 0);
    this.say("round_settled", { round, winner: stabbed ? "punters" : "banker", payouts, bank: this.bank });
    if (this.bank === 0) this.handOver("broken");
    else if (isLastRound) this.handOver("last_round");
    else if (this.bank < 2 * rules.min_bet) this.handOver("exhausted");
  }

  void(reason, note = null) {
    if (this.isOpen) this.say("round_voided", { round: this.round, reason, note, seed: this.seed, payouts: this.#pay(1) });
  }

  #pay(times) {
    const payouts = this.bets.map(({ player, amount }) => ({ player, stake: amount, returned: times * amount }));
    for (const { player, returned } of payouts) this.seatOf(player).chips += returned;
    this.bets = [];
    this.enter("between_rounds");
    return payouts;
  }

  handOver(reason, new_banker = this.punters[0]?.player ?? this.banker) {
    this.say("bank_handed_over", { old_banker: this.banker, new_banker, reason, paid_out: this.bank, rake: undefined });
    if (this.banker !== null) this.seatOf(this.banker).chips += this.bank;
    Object.assign(this, { bank: 0, banker: new_banker });
    this.enter(new_banker === null ? "empty" : "awaiting_deposit");
  }

  #cashOut(seat, reason, reference) {
    this.seats = this.seats.filter((other) => other !== seat);
    this.say("player_left", { player: seat.player, chips: seat.chips, reason, reference });
  }

  seatOf(player) {
    const seat = this.seats.find((each) => each.player === player);
    demand(seat, "The player is not at the table.");
    return seat;
  }

  hasBet(player) { return this.bets.some((bet) => bet.player === player); }
  enter(phase) { Object.assign(this, { phase, turnBegan: this.now }); }
  say(type, fields) { this.events.push({ type, ...fields }); }
}
