// polish_bank/2: the traditional Table with house rules, written apart from the server's. GAMES in audit.js uses it.

/** @param {Json} rules */
function areTraditionalRules(rules) {
  const houseRules = ["min_buy_in", "share_room", "max_bank_rounds", "rake_bps", "idle_seconds"];
  return areRules(rules) && houseRules.every((name) => rules[name] === undefined);
}

/** @param {Json} rules */
function areHouseRules(rules) {
  return areRules(rules) && rules.turn_seconds !== null &&
    within(rules.min_buy_in, 0, MAX_AMOUNT) && typeof rules.share_room === "boolean" &&
    (rules.max_bank_rounds === null || within(rules.max_bank_rounds, 1, 10_000)) && within(rules.rake_bps, 0, 5000) &&
    (rules.idle_seconds === null || within(rules.idle_seconds, rules.turn_seconds, 2_592_000));
}

class HouseTable extends Table {
  /** @type {Seat[]} The punters whom the betting waits for. */
  undecided = [];
  /** @type {Map<string, { reason: string, reference: string | null }>} */
  leaveRequests = new Map();
  bankRounds = 0;
  clockWasRunning = false;

  get ablePunters() {
    const { min_bet } = this.rules;
    return this.seats.filter((seat) => seat.status === "playing" && seat.player !== this.banker && seat.chips >= min_bet);
  }

  get clockRuns() {
    return this.isOpen || (this.banker !== null && this.ablePunters.length > 0);
  }

  get isLastRound() {
    const most = this.rules.max_bank_rounds;
    return super.isLastRound || (most !== null && this.bankRounds >= most - 1);
  }

  /** The end of the turn, or else the time at which an idle table closes. `now` is that of the latest command. */
  get deadline() {
    if (this.clockRuns) return this.turnBegan + 1000 * this.rules.turn_seconds;
    return this.rules.idle_seconds === null || this.phase === "closed" ? null : this.now + 1000 * this.rules.idle_seconds;
  }

  get turnDeadline() {
    return this.clockRuns ? this.deadline : null;
  }

  /** The product can pass 2^53, so it is worked out in BigInt. */
  get rake() {
    return Number((BigInt(Math.max(0, this.bank - this.rules.deposit)) * BigInt(this.rules.rake_bps)) / 10_000n);
  }

  /** @param {Json} started */
  resume({ bank_rounds }) {
    this.bankRounds = bank_rounds;
    this.undecided = this.ablePunters;
    return within(bank_rounds, 0, Math.min(this.round, this.rules.max_bank_rounds ?? Infinity) - 1) &&
      this.seats.every((seat) => seat.status === "playing" || (seat.status === "sitting_out" && seat.player !== this.banker)) &&
      this.undecided.length > 0;
  }

  /**
   * @param {number} now
   * @param {string | null} seed
   */
  begin(now, seed) {
    demand(this.phase !== "closed", "The table is closed.");
    Object.assign(this, { now, seed, events: [], clockWasRunning: this.clockRuns });
  }

  finish() {
    if (this.phase === "closed") return;
    const able = this.phase === "betting" ? this.ablePunters : [];
    this.undecided = this.undecided.filter((seat) => able.includes(seat) && !this.hasBet(seat.player));
    if (this.phase === "betting" && (this.undecided.length === 0 || this.room < this.rules.min_bet)) {
      if (this.bets.length > 0) this.closeBetting({ round: this.round });
      else this.void("no_bets");
    }
    if (!this.isOpen) {
      if (this.banker !== null && this.leaveRequests.has(this.banker)) this.handOver("left");
      for (const seat of this.seats.filter((each) => each.status === "leaving")) this.letGo(seat);
    }
    const first = this.seats.find((seat) => this.isEligible(seat));
    if (this.banker === null && first) this.handOver("first_banker", first.player);
    if (!this.clockWasRunning) this.turnBegan = this.now;
  }

  /** @param {Json} event */
  join({ player, seat, chips, reference }) {
    demand(isText(player) && isReference(reference) && within(chips, 0, MAX_AMOUNT), "It is malformed.");
    demand(chips >= this.rules.min_buy_in, "The buy-in is too small.");
    demand(this.seats.every((each) => each.player !== player), "The player is seated already.");
    demand(within(seat, 0, this.rules.seats - 1) && this.seats.every((each) => each.seat !== seat), "The seat is not free.");
    demand(this.chips + chips <= CHIP_LIMIT, "The table would hold too many chips.");
    this.seats = [...this.seats, { seat, player, chips, status: "playing" }].toSorted((one, other) => one.seat - other.seat);
    this.say("player_joined", { player, seat, chips, reference });
  }

  /** @param {Json} event */
  buyChips(event) {
    this.stayingSeatOf(event.player);
    super.buyChips(event);
  }

  /** @param {Json} event */
  cashOut({ player, chips, reference }) {
    const seat = this.stayingSeatOf(player);
    demand(isReference(reference) && within(chips, 1, MAX_AMOUNT), "It is malformed.");
    demand(seat.chips - chips >= this.rules.min_buy_in, "The player would keep too few chips.");
    seat.chips -= chips;
    this.say("chips_cashed_out", { player, chips, reference });
  }

  /** @param {Json} event */
  startRound(event) {
    this.undecided = this.ablePunters;
    demand(this.undecided.length > 0, "No punter could take part.");
    super.startRound(event);
    this.events[0].bank_rounds = this.bankRounds;
  }

  /** @param {Json} event */
  placeBet(event) {
    this.demandUndecided(event);
    const share = Math.max(this.rules.min_bet, Math.floor(this.room / this.undecided.length));
    demand(!this.rules.share_room || event.amount <= share, "The bet is more than the punter's share of the room.");
    super.placeBet(event); // it closes the betting only where finish() would too
  }

  /** @param {Json} event */
  passRound({ round, player }) {
    this.demandUndecided({ round, player });
    this.undecided = this.undecided.filter((seat) => seat.player !== player);
    this.say("punter_passed", { round, player });
  }

  /** @param {Json} event */
  sitOut({ player }) {
    const seat = this.seatOf(player);
    demand(seat.status === "playing", "The player is not playing.");
    this.markSatOut(seat, "asked");
    if (player === this.banker) this.surrenderBank();
  }

  /** @param {Json} event */
  sitIn({ player }) {
    const seat = this.seatOf(player);
    demand(seat.status === "sitting_out", "The player is not sitting out.");
    seat.status = "playing";
    this.say("player_sat_in", { player });
  }

  /** @param {Json} event */
  leave({ player, reason, reference }) {
    const seat = this.stayingSeatOf(player);
    demand(isReference(reference), "It is malformed.");
    const request = { reason: reason === "removed" ? reason : "left", reference };
    seat.status = "leaving";
    this.leaveRequests.set(player, request);
    if (player === this.banker ? this.bets.length > 0 : this.hasBet(player)) {
      this.say("leave_requested", { player, ...request });
      return;
    }
    if (player === this.banker) {
      this.void("left");
      this.handOver("left");
    }
    this.letGo(seat);
  }

  closeTable(reason = "operator") {
    this.void("table_closed");
    if (this.banker !== null) this.handOver("table_closed", null);
    for (const seat of this.seats) this.letGo(seat);
    this.phase = "closed";
    this.say("table_closed", { reason });
  }

  async timeOut() {
    if (!this.clockRuns) {
      this.closeTable("idle");
    } else if (this.phase === "betting") {
      for (const seat of this.undecided) this.markSatOut(seat, "timed_out");
    } else if (this.phase === "cutting") {
      const cutter = this.seatOf(this.cutter);
      if (cutter.status === "playing") this.markSatOut(cutter, "timed_out");
      await this.deal(null, 0, null);
    } else {
      this.markSatOut(this.seatOf(this.banker), "timed_out");
      this.handOver("timed_out");
    }
  }

  /**
   * @param {string} reason
   * @param {string | null} new_banker
   */
  handOver(reason, new_banker = this.heir()) {
    const { rake } = this;
    this.bank -= rake;
    super.handOver(reason, new_banker);
    this.events[this.events.length - 1].rake = rake;
    this.bankRounds = 0;
  }

  /**
   * @param {string} type
   * @param {Json} fields
   */
  say(type, fields) {
    if (type === "round_settled") this.bankRounds += 1;
    super.say(type, fields);
  }

  /** The old banker comes last, and counts what the handover pays them. */
  heir() {
    const banker = this.seatOf(this.banker);
    const paid = { ...banker, chips: banker.chips + this.bank - this.rake };
    return [...this.punters, paid].find((seat) => this.isEligible(seat))?.player ?? null;
  }

  /** @param {Seat} seat */
  isEligible(seat) {
    return seat.status === "playing" && seat.chips >= this.rules.deposit;
  }

  /** @param {Seat} seat */
  letGo(seat) {
    const request = this.leaveRequests.get(seat.player) ?? { reason: "table_closed", reference: null };
    this.leaveRequests.delete(seat.player);
    this.seats = this.seats.filter((other) => other !== seat);
    this.say("player_left", { player: seat.player, chips: seat.chips, ...request });
  }

  /**
   * @param {Seat} seat
   * @param {string} reason
   */
  markSatOut(seat, reason) {
    seat.status = "sitting_out";
    this.say("player_sat_out", { player: seat.player, reason });
  }

  /** @param {string} player */
  stayingSeatOf(player) {
    const seat = this.seatOf(player);
    demand(seat.status !== "leaving", "The player has asked to leave.");
    return seat;
  }

  /** @param {Json} event */
  demandUndecided({ round, player }) {
    demand(this.phase === "betting" && round === this.round, "That round is not taking bets.");
    demand(this.undecided.some((seat) => seat.player === player), "The round is not waiting for that player.");
  }
}

/**
 * A command is known by its first event and that event's reason, since any command may end by letting a leaver go.
 * @param {HouseTable} table
 * @param {Json[]} recorded
 */
function playHouseCommandAgain(table, recorded) {
  const [first] = recorded;
  const givesUpSomething = ["round_voided", "bank_handed_over", "player_left"].includes(first.type);
  if (first.type === "table_closed" || (givesUpSomething && first.reason === "table_closed")) return table.closeTable();
  if (first.type === "leave_requested" || first.type === "player_left") return table.leave(first);
  if (givesUpSomething && first.reason === "left") {
    return table.leave(recorded.find((event) => event.type === "player_left") ?? { player: table.banker, reference: null });
  }
  switch (first.type) {
    case "punter_passed": return table.passRound(first);
    case "player_sat_out": return table.sitOut(first);
    case "player_sat_in": return table.sitIn(first);
    case "chips_cashed_out": return table.cashOut(first);
    case "betting_closed": throw new Refused("In this game the banker cannot close the betting.");
    default: return playAgain(table, [first]);
  }
}
