// A table's `actions` as buttons. The console knows no rules: it offers what the table does.

import { element, fill, who } from "../common/dom.js";
import { command, fresh } from "./api.js";
import { drawProblem, form, input, keyed, submit } from "./parts.js";

/** @import { Json } from "../common/values.js" */

/**
 * Each command's label, the name of its number, and whether it is about a round.
 * @type {Record<string, { label: string, number?: string, inRound?: boolean, isMain?: boolean, scope?: string }>}
 */
const MOVES = {
  open_bank: { label: "Open the bank", isMain: true },
  start_round: { label: "Start a round", isMain: true },
  place_bet: { label: "Bet", number: "amount", inRound: true, isMain: true },
  pass_round: { label: "Pass", inRound: true, isMain: true },
  close_betting: { label: "Close the betting", inRound: true, isMain: true },
  cut: { label: "Cut", number: "position", inRound: true, isMain: true },
  surrender_bank: { label: "Surrender the bank" },
  buy_chips: { label: "Buy chips", number: "chips" },
  cash_out: { label: "Cash out", number: "chips" },
  sit_out: { label: "Sit out" },
  sit_in: { label: "Sit in" },
  leave: { label: "Leave" },
  join: { label: "Join", number: "chips" },
  void_round: { label: "Void the round", inRound: true, scope: "manage" },
  close_table: { label: "Close the table", scope: "manage" },
};

export class Moves {
  box = element("div");
  trouble = element("div");
  #isBusy = false;

  /**
   * @param {string} path the table's
   * @param {string[]} scopes the key's
   * @param {(table: Json) => unknown} onAnswer
   */
  constructor(path, scopes, onAnswer) {
    this.path = path;
    this.scopes = scopes;
    this.onAnswer = onAnswer;
    // The next move appears where the last one was, so a double click or a held key would make that move too.
    this.box.addEventListener(
      "click",
      (event) => event.detail > 1 && event.target instanceof HTMLButtonElement && event.preventDefault(),
    );
    this.box.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  }

  /** @param {Json} table */
  draw(table) {
    /** @type {Json[]} */
    const allowed = table.actions.filter(
      (/** @type {Json} */ { command: name }) => MOVES[name] && this.scopes.includes(MOVES[name].scope ?? "play"),
    );
    if (!allowed.length) return [];
    const isMain = (/** @type {Json} */ { command: name }) =>
      MOVES[name].isMain || (name === "join" && table.seats.length < 2);
    const [main, others] = [allowed.filter(isMain), allowed.filter((action) => !isMain(action))];
    const summary = keyed("summary", element("summary", "Other moves"));
    return [
      element(
        "section.panel",
        element("h2", "Play"),
        this.#drawByPlayer(table, main, "primary"),
        this.trouble,
        others.length > 0 && keyed("others", element("details", summary, this.#drawByPlayer(table, others, ""))),
      ),
    ];
  }

  /**
   * @param {Json} table
   * @param {Json[]} actions
   * @param {string} style
   */
  #drawByPlayer(table, actions, style) {
    return [...new Set(actions.map((action) => action.player))].map((player) => {
      const theirs = actions.filter((action) => action.player === player);
      return element(
        "div.moves.row",
        player !== null && element("span", who(player)),
        theirs.map((action) => this.#drawMove(table, action, style)),
      );
    });
  }

  /**
   * @param {Json} table
   * @param {Json} action
   * @param {string} style
   */
  #drawMove(table, { command: name, player, min, max }, style) {
    const { label, number, inRound } = MOVES[name];
    const key = `${name} ${player} ${inRound ? table.round : ""}`;
    const text = { join: "player", void_round: "note" }[/** @type {string} */ (name)];
    const usual =
      { amount: 10 * min, position: Math.ceil(Math.random() * max), chips: table.rules.deposit }[number ?? ""] ?? 0;
    const suggestion = String(Math.min(Math.max(usual, min), max));
    const whose = player === null ? "" : `${player}: `;
    const controls = [
      text && keyed(`${key} text`, input("text", text, { required: true, placeholder: text, ariaLabel: text })),
      number &&
        keyed(
          `${key} number`,
          input("number", number, {
            min,
            max,
            defaultValue: suggestion,
            required: true,
            ariaLabel: `${whose}${number}, ${min} to ${max}`,
          }),
        ),
      Object.assign(keyed(key, submit(label, style)), { ariaLabel: whose + label }),
    ];
    return form("move", controls, (values) => {
      if (name === "close_table" && !confirm("Close this table for good, and cash everyone out?")) return;
      /** @type {Json} */
      const body = { ...(player === null ? {} : { player }), ...values };
      if (number) body[number] = Number(values[number]);
      if (inRound) body.round = table.round;
      if (name === "cut" || name === "place_bet") body.entropy = fresh();
      void this.#send(command(`${this.path}/${name.replaceAll("_", "-")}`, body));
    });
  }

  /** @param {() => Promise<Json>} attempt */
  async #send(attempt) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.box.ariaBusy = "true";
    try {
      const { table } = await attempt();
      fill(this.trouble);
      await this.onAnswer(table);
      if (!this.box.contains(document.activeElement)) this.box.querySelector("button")?.focus({ preventScroll: true });
    } catch (error) {
      fill(
        this.trouble,
        drawProblem(error, () => this.#send(attempt)),
      );
    }
    this.#isBusy = false;
    this.box.ariaBusy = null;
  }
}
