// The page. Whatever comes from a file is set as text, never as markup.

const SUITS = { c: ["♣", "clubs"], d: ["♦", "diamonds"], h: ["♥", "hearts"], s: ["♠", "spades"] };
const RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const VERDICTS = {
  verified: ["Verified", "The records are signed by these keys, and the cards and chips follow from them."],
  unfinished: ["Unfinished", "The evidence stops inside a round, so that round is not verified."],
  failed: ["Failed", "The evidence did not pass every check."],
};
const CHECKS = [
  ["The records are whole, in order and unchanged", ["malformed", "hash", "chain", "time"]],
  ["The operator signed every move with one of these keys", ["receipt"]],
  ["The seed is the one fixed before any bet", ["seed"]],
  ["The cards follow from the seed, the bets and the cut", ["cards"]],
  ["The winner, the payouts and the bank follow from the cards", ["winner", "payouts", "bank"]],
  ["Every move was allowed, and in time", ["position", "illegal_command", "early_time_out", "missed_time_out", "cutter", "handover", "event"]],
];
const CAVEATS = {
  stated_balances: "The opening balances are as the operator stated them. Only the whole history can prove them.",
  no_cut_entropy: "The cutter sent no entropy, so whoever holds the seed key could have steered the cards.",
  clock_cut: "The clock cut the pack. The record cannot show whether a player's cut was ignored.",
  void: "The round was voided. The record cannot show whether that was to avoid a deal.",
  seed_withheld: "The seed was not published: its key is said to be lost. The commitment cannot be checked.",
};
const REASONS = {
  broken: "the bank is empty", last_round: "that was its last round", exhausted: "it cannot cover the smallest bet",
  surrendered: "the banker surrendered", left: "the banker left", timed_out: "the banker ran out of time",
  table_closed: "the table closed", operator: "the operator called it off", no_bets: "nobody bet in time",
  seed_lost: "the operator lost the seed",
};

const byId = (id) => document.getElementById(id);
const chips = (number) => number.toLocaleString("en");
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + chips(Math.abs(number));
const cardText = ([rank, suit]) => (rank === "T" ? "10" : rank) + SUITS[suit][0];
const cardName = ([rank, suit]) => `the ${RANK_NAMES[rank] ?? rank} of ${SUITS[suit][1]}`;
// Isolated, so that a name in a right-to-left script cannot reorder the numbers beside it.
const who = (player) => element("bdi", String(player));

function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat().filter(Boolean));
  return node;
}

function drawCard(card, stabbing) {
  const [symbol] = SUITS[card[1]];
  const node = element(`div.card.${card[1]}.${stabbing ? "stabs" : ""}`, element("b", cardText(card)), element("i", symbol));
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (stabbing ? ", which beats the banker's" : "") });
}

function drawDeal(banker, { banker_card, punter_cards }) {
  const stabbing = punter_cards.filter((card) => stabs(card, banker_card));
  const why = stabbing.length
    ? `${stabbing.map(cardText).join(" and ")} beat ${cardText(banker_card)}: the same suit, and a higher rank.`
    : `The banker's card stands: none of the punters' cards is in ${SUITS[banker_card[1]][1]} and higher than ${cardName(banker_card)}.`;
  const hand = (cards, ...caption) =>
    element("figure", element("div.hand", cards.map((card) => drawCard(card, stabbing.includes(card)))), element("figcaption", caption));
  return element("div.felt", hand([banker_card], "Banker, ", who(banker)), hand(punter_cards, "Punters"), element("p", why));
}

function sentence(event) {
  switch (event.type) {
    case "table_created": return ["The table opened."];
    case "player_joined": return [who(event.player), ` sat down with ${chips(event.chips)}.`];
    case "chips_bought": return [who(event.player), ` bought ${chips(event.chips)} more.`];
    case "player_left": return [who(event.player), ` cashed out ${chips(event.chips)}.`];
    case "bank_opened": return [who(event.banker), ` opened the bank with ${chips(event.deposit)}.`];
    case "round_started": return [who(event.banker), ` started the round with a bank of ${chips(event.bank)}. The seed was fixed.`];
    case "bet_placed": return [who(event.player), ` bet ${chips(event.amount)}.`];
    case "betting_closed": return ["Betting closed, with ", who(event.cutter), " to cut."];
    case "pack_cut":
      if (event.player === null) return ["Nobody cut in time."];
      return [who(event.player), ` cut at ${event.position}, with `, ...(event.entropy ? ["the entropy ", element("code", event.entropy)] : ["no entropy"]), "."];
    case "cards_dealt": return [`The cards: ${cardText(event.banker_card)} against ${event.punter_cards.map(cardText).join(" ")}.`];
    case "round_settled": return [`The ${event.winner} won.`];
    case "round_voided": return [`The round was voided: ${REASONS[event.reason]}.`];
    case "bank_handed_over": {
      const old = event.old_banker === null ? [] : [who(event.old_banker), ` took ${chips(event.paid_out)} from the bank: ${REASONS[event.reason]}. `];
      if (event.rake) old.push(`The house took a rake of ${chips(event.rake)}. `);
      return [...old, ...(event.new_banker === null ? [] : [who(event.new_banker), " became the banker."])];
    }
    case "table_closed": return [event.reason === "idle" ? "The table closed, because nothing had happened for too long." : "The table closed."];
    case "punter_passed": return [who(event.player), " passed."];
    case "player_sat_out": return [who(event.player), event.reason === "timed_out" ? " ran out of time, and was sat out." : " sat out."];
    case "player_sat_in": return [who(event.player), " sat in."];
    case "leave_requested": return [who(event.player), event.reason === "removed" ? " was to be removed after the round." : " asked to leave after the round."];
    case "chips_cashed_out": return [who(event.player), ` cashed out ${chips(event.chips)}, and stayed.`];
    default: return ["An event that this page does not know."];
  }
}

function drawStakes(started, records, ended) {
  const bets = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => ({ player: event.player, stake: event.amount }));
  const row = (cell, values) => element("tr", values.map((value) => element(cell, value)));
  const rows = (ended?.payouts ?? bets).map(({ player, stake, returned }) =>
    row("td", [who(player), chips(stake), ...(ended ? [chips(returned), signed(returned - stake)] : ["–", "–"])]));
  const after = ended?.type === "round_settled" ? ended.bank : started.bank;
  const change = ended ? ` before, and ${chips(after)} after (${signed(after - started.bank)})` : "";
  return [
    rows.length > 0 && element("table", row("th", ["Punter", "Staked", "Got back", "Net"]), rows),
    element("p", "The bank, held by ", who(started.banker), `: ${chips(started.bank)}${change}. Amounts are in ${started.rules.unit}.`),
  ];
}

// `records` run from a round_started up to the next one.
function drawRound(records, findings) {
  const find = (...types) => records.find(({ event }) => types.includes(event.type))?.event;
  const [started, dealt, ended] = [find("round_started"), find("cards_dealt"), find("round_settled", "round_voided")];
  const voided = ended?.type === "round_voided"; // by its type alone: a record may carry fields that no check has seen
  const outcome = !ended ? "still open" : voided ? "voided" : `the ${ended.winner} won`;
  const time = (record, style) => new Date(record.occurred_at).toLocaleString(undefined, style);
  const step = (record) => {
    const disputed = findings.some((each) => each.version === record.version) ? "bad" : "";
    const text = element("span", sentence(record.event), element("small", ` v${record.version}`));
    return element(`li.${disputed}`, element("time", time(record, { timeStyle: "medium" })), text);
  };
  return [
    started && element("h2", `Round ${started.round}${findings.length ? ", as the file tells it" : ""}: ${outcome}`),
    element("p.quiet", time(records[0], { dateStyle: "full", timeStyle: "long" }), ` · table ${records[0].table_id}`),
    dealt && drawDeal(started.banker, dealt),
    voided && element("p.void", `No cards were dealt: ${REASONS[ended.reason]}. `, ended.note && ["The note says: ", element("q", ended.note)]),
    started && drawStakes(started, records, ended),
    element("h2", "What happened"),
    element("ol.timeline", records.slice(0, 200).map(step)),
  ].flat();
}

function drawFinding({ code, version, message, recorded, expected }) {
  const inWords = (value) => {
    try {
      if (code === "payouts" && value.length) return value.flatMap((each) => [who(each.player), ` gets ${chips(each.returned)} for ${chips(each.stake)}. `]);
      if (code === "cards") return [value].flat().map(cardText).join(" ");
    } catch {
      // A forged value may have any shape.
    }
    return element("code", JSON.stringify(value));
  };
  const value = (label, each) => each !== null && element("div", `${label}: `, inWords(each));
  return element("li", version > 0 && `Version ${version}: `, message, value("Recorded", recorded), value("Should be", expected));
}

function drawChecks({ findings }, records, keptReceipts) {
  const has = (codes) => findings.some((each) => codes.includes(each.code));
  const dealt = records.some(({ event }) => event.type === "cards_dealt");
  const published = dealt || records.some(({ event }) => event.type === "round_voided" && event.seed !== null);
  const applies = [true, true, published, dealt, dealt, true];
  const checks = [...CHECKS, ...(keptReceipts.length ? [["The evidence bears out each receipt that was kept", ["kept_receipt"]]] : [])];
  // A break in the rules ends the replay of its round, so the other rules were not all checked.
  const replayed = !has(["malformed", ...CHECKS.slice(2).flatMap(([, codes]) => codes)]);
  return checks.map(([words, codes], n) => {
    const unproved = applies[n] === false ? "nothing to check" : !replayed && within(n, 2, 5) && "not fully checked";
    const [mark, style] = has(codes) ? ["✗", "bad"] : unproved ? ["–", "quiet"] : ["✓", "good"];
    return element(`li.${style}`, element("b", mark), element("span", words, has(codes) ? ": no" : unproved && ` (${unproved})`));
  });
}

function showRound(records, report, start) {
  const next = records.findIndex(({ event }, n) => n > start && event.type === "round_started");
  const shown = records.slice(start, next < 0 ? undefined : next);
  try {
    byId("round").replaceChildren(...drawRound(shown, report.findings).filter(Boolean));
  } catch {
    byId("round").replaceChildren(element("p.void", "These records are too damaged to draw."));
  }
  const caveats = report.caveats.filter((each) => each.code === "stated_balances" || shown.some((record) => record.version === each.version));
  const elsewhere = report.caveats.length - caveats.length;
  byId("caveats").replaceChildren(
    ...caveats.map((each) => element("li", CAVEATS[each.code])),
    ...(elsewhere ? [element("li", `Other rounds in this file have ${elsewhere} more such notes.`)] : []),
    element("li", "Only the cutter knows whether a cut's entropy was their own, and fresh."),
    element("li", "Only a receipt kept at the time can show that the operator signed no other history."),
  );
}

const given = { evidence: null, keys: null, receipts: [], keysCameInside: false };

async function show() {
  const { evidence, keys, receipts } = given;
  if (!evidence || !keys) {
    byId("status").textContent = evidence ? "Now add the keys." : keys ? "Now add the evidence." : "Now add the evidence and the keys.";
    return;
  }
  byId("status").textContent = "Checking…";
  const { records } = evidence;
  const report = await verify(evidence, keys, receipts);
  const [title, meaning] = VERDICTS[report.verdict];
  const more = report.findings.length > 10 && element("li", `And ${report.findings.length - 10} more.`);
  byId("verdict").className = report.verdict;
  byId("verdict").replaceChildren(element("h2", title), element("p", meaning), element("ul", report.findings.slice(0, 10).map(drawFinding), more));
  byId("checks").replaceChildren(...drawChecks(report, records, receipts));
  byId("keys").replaceChildren(...(await Promise.all([...keys.values()].map(async (x) => element("li", element("code", await fingerprint(x)))))));
  byId("keys-inside").hidden = !given.keysCameInside;

  const starts = [...records.keys()].filter((n) => records[n].event.type === "round_started");
  const firstFault = report.findings[0]?.version || Infinity;
  const picker = byId("picker");
  picker.replaceChildren(...starts.map((n) => new Option(`Round ${JSON.stringify(records[n].event.round)}`, n)));
  picker.parentElement.hidden = starts.length < 2;
  picker.value = starts.findLast((n) => records[n].version <= firstFault) ?? starts[0];
  picker.onchange = () => showRound(records, report, Number(picker.value));
  picker.onchange();
  byId("status").textContent = "";
  byId("result").hidden = false;
}

// Each file is told by what is in it, so they can come in any order.
function take(bytes) {
  const text = textOf(bytes).trim();
  const value = /^"?[\w-]+[\s\w-]*\./.test(text) ? { receipt: text } : parseJson(text);
  if (isObject(value) && "keys" in value) Object.assign(given, { keys: readKeys(bytes), keysCameInside: false });
  else if (isObject(value) && "receipt" in value) given.receipts.push(readKeptReceipt(bytes));
  else given.evidence = readEvidence(bytes);
}

let work = Promise.resolve();

// One piece of work at a time, and never an old verdict beside a new file.
function update(change) {
  work = work.then(async () => {
    byId("result").hidden = true;
    byId("problem").textContent = byId("status").textContent = "";
    try {
      await change();
      await show();
    } catch (error) {
      const old = !crypto.subtle || error.name === "NotSupportedError";
      byId("problem").textContent = old
        ? "This needs a browser with Ed25519 in WebCrypto, and the page opened over HTTPS, from localhost or from a saved file."
        : error.message;
    }
  });
}

function add(fileList) {
  const files = [...fileList];
  update(async () => {
    for (const file of files) {
      try {
        take(new Uint8Array(await file.slice(0, MAX_FILE_BYTES + 1).arrayBuffer()));
      } catch (error) {
        given.evidence = null;
        throw new Unusable(`Cannot use ${file.name}: ${error.message}.`);
      }
    }
    byId("files").value = "";
  });
}

byId("files").onchange = (event) => add(event.target.files);
byId("reset").onclick = () => update(() => Object.assign(given, { evidence: null, keys: null, receipts: [] }));
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  add(event.dataTransfer.files);
};

const inside = JSON.parse(byId("inside").textContent);
if (inside.evidence) {
  update(() => Object.assign(given, {
    evidence: readEvidence(fromBase64(inside.evidence)),
    keys: readKeys(fromBase64(inside.keys)),
    receipts: inside.receipts.map((receipt) => readKeptReceipt(fromBase64(receipt))),
    keysCameInside: true,
  }));
}
