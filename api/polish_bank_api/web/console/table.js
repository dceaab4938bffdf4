// One table: live from its stream, or at any past version.

import { button, chips, drawPairs, element, fill, save, timeText } from "../common/dom.js";
import { drawTimeline, sentence } from "../common/story.js";
import { isInRound, optionsOf } from "../common/words.js";
import { addressOf, link, shortId, zone } from "./address.js";
import { follow } from "../client/follow.js";
import { download, get, http } from "./api.js";
import { History, moreRefusals } from "./history.js";
import { badge, drawProblem, input, keyed, redraw } from "./parts.js";
import { drawPosition, tickClocks } from "./position.js";
import { drawStaffForms } from "./staff.js";

/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @param {Visit} visit */
export async function tableView({ ids: [id], params, scopes, signal }) {
  if (params.version && !/^[1-9]\d*$/.test(params.version))
    throw new Error("The version in this address is not a number.");
  const [latest] = await Promise.all([
    get(`v1/tables/${id}`),
    params.version && get(`v1/tables/${id}`, { version: params.version }),
  ]);
  const view = new TableView(latest, params.version ? Number(params.version) : null, scopes);
  await view.refresh();
  void follow(http, view.path, signal, { hear: (_, table) => view.hear(table), lose: () => view.loseStream() });
  const clock = setInterval(() => tickClocks(view.position), 250);
  signal.addEventListener("abort", () => clearInterval(clock));
  if (signal.aborted) clearInterval(clock);
  requestAnimationFrame(() => view.scrollToShown());
  return view.frame();
}

class TableView {
  position = element("div");
  /** @type {Json[]} those in the timeline */
  records = [];
  #mode = element("span");
  #handover = Object.assign(element("p"), { id: "handover", role: "status" });
  #trouble = element("div");
  #timeline = Object.assign(element("div.history"), {
    id: "timeline",
    tabIndex: 0,
    role: "region",
    ariaLabel: "Timeline",
  });
  #caption = element("p.quiet");
  #slider = input("range", "version", { min: "1", ariaLabel: "Version" });
  #isConnected = true;
  #drawing = Promise.resolve();
  #isWaiting = false;

  /**
   * @param {Json} latest
   * @param {number | null} version null to follow the table
   * @param {string[]} scopes
   */
  constructor(latest, version, scopes) {
    this.latest = latest;
    this.version = version;
    this.shown = latest;
    this.path = `v1/tables/${latest.id}`;
    this.history = new History(latest.id);
    this.scopes = scopes;
    this.#slider.addEventListener("input", () => this.goTo(Number(this.#slider.value)));
  }

  frame() {
    const { id, rules, labels } = this.latest;
    const about = element(
      "p.quiet",
      id,
      Object.entries(labels).map((label) => [" · ", element("bdi", label.join(": "))]),
    );
    const staff = drawStaffForms(
      () => this.latest,
      this.scopes,
      (table) => this.hear(table),
    );
    const options = element("section.panel", element("h2", "Rules"), drawPairs(optionsOf(rules)));
    const stepper = element(
      "div.row.stepper",
      button("Back", () => this.goTo(this.#commandEnd(-1))),
      this.#slider,
      button("Next", () => this.goTo(this.#commandEnd(1))),
      button("Live", () => this.goTo(null)),
    );
    const more = element(
      "p.row",
      link("All its rounds and refusals", "/find", { table: id }),
      button("Save the whole table's evidence", () => this.#saveEvidence(), "plain"),
    );
    const history = element("section", element("h2", "Timeline"), stepper, this.#caption, this.#timeline, more);
    return [
      element("h1", `Table ${shortId(id)}`, this.#mode),
      about,
      this.#trouble,
      element(
        "div.table-page",
        element("div.columns", element("section", this.position, this.#handover, options), history),
        staff.some(Boolean) && element("div.columns.staff", staff),
      ),
    ];
  }

  /** @param {Json | undefined} table */
  hear(table) {
    this.#isConnected = true;
    this.#drawMode();
    if (!table) return;
    this.latest = table;
    void this.refresh();
  }

  loseStream() {
    this.#isConnected = false;
    this.#drawMode();
    return true;
  }

  /** @param {number | null} version */
  goTo(version) {
    this.version = version;
    history.replaceState(history.state, "", addressOf(`/tables/${this.latest.id}`, { version }));
    return this.refresh();
  }

  /** One drawing at a time. However many changes come meanwhile, one more covers them all. */
  refresh() {
    if (!this.#isWaiting) {
      this.#isWaiting = true;
      this.#drawing = this.#drawing.then(() => {
        this.#isWaiting = false;
        return this.#draw().catch((error) =>
          fill(
            this.#trouble,
            drawProblem(error, () => this.refresh()),
          ),
        );
      });
    }
    return this.#drawing;
  }

  async #draw() {
    const { version, latest } = this;
    const table = version === null ? latest : await get(this.path, { version });
    const hasEnded = table.round > 0 && !isInRound(table);
    const [story, round] = await Promise.all([
      this.history.around(version ?? table.version),
      hasEnded ? get(`${this.path}/rounds/${table.round}`) : undefined,
    ]);
    const hasMoved = table.version !== this.shown.version;
    [this.shown, this.records] = [table, story.records];

    fill(this.#trouble);
    this.#drawMode();
    redraw(this.position, drawPosition(table, round, version === null));
    tickClocks(this.position);
    this.#announceHandover(story.records.filter((record) => record.version <= table.version));
    Object.assign(this.#slider, { max: latest.version, value: this.version ?? latest.version });
    const at = story.records.find((record) => record.version === table.version)?.occurred_at;
    fill(
      this.#caption,
      `Version ${chips(table.version)} of ${chips(latest.version)}`,
      at && `, ${timeText(at, "dated", zone())}`,
    );
    const telling = {
      ...story,
      zone: zone(),
      rules: table.rules,
      version: (/** @type {Json} */ record) => this.#drawVersion(record),
    };
    const { scrollTop } = this.#timeline;
    redraw(this.#timeline, drawTimeline(story.records, telling), !story.isWhole && moreRefusals());
    this.#timeline.scrollTop = scrollTop;
    if (hasMoved) this.scrollToShown();
  }

  /**
   * Until the next round starts.
   * @param {Json[]} records
   */
  #announceHandover(records) {
    const latest = records.findLast(({ event }) => ["bank_handed_over", "round_started"].includes(event.type));
    const words = element("b", latest?.event.type === "bank_handed_over" && sentence(latest));
    if (words.textContent !== this.#handover.textContent) fill(this.#handover, words);
  }

  scrollToShown() {
    const line = this.#timeline.querySelector("[aria-current]")?.closest("li");
    if (line) this.#timeline.scrollTop = line.offsetTop - this.#timeline.clientHeight / 2;
  }

  #drawMode() {
    const isClosed = this.latest.phase === "closed";
    const [words, kind] =
      this.version !== null
        ? ["in the past", "past"]
        : isClosed
          ? ["closed", ""]
          : this.#isConnected
            ? ["live", "live"]
            : ["reconnecting…", "past"];
    fill(this.#mode, badge(words, kind), this.latest.draining && !isClosed && badge("draining", "due"));
  }

  /**
   * A table is only ever seen between commands, so a command's last record is the one to step to.
   * @param {Json} record
   */
  #drawVersion({ version, ends_command, event }) {
    if (!ends_command) return element("small", `v${version}`);
    const step = keyed(
      `v${version}`,
      button(`v${version}`, () => this.goTo(version), "plain"),
    );
    step.ariaCurrent = version === this.shown.version ? "true" : null;
    const round =
      event.type === "round_started" &&
      keyed(`round ${event.round}`, link(`round ${event.round}`, `/tables/${this.latest.id}/rounds/${event.round}`));
    return element("span", step, round && [" · ", round]);
  }

  /** @param {-1 | 1} direction */
  #commandEnd(direction) {
    const from = this.version ?? this.shown.version;
    const ends = this.records.filter((record) => record.ends_command).map((record) => record.version);
    const next =
      direction < 0 ? ends.findLast((end) => end < Math.min(from, this.shown.version)) : ends.find((end) => end > from);
    return next ?? Math.min(Math.max(from + direction, 1), this.latest.version);
  }

  async #saveEvidence() {
    try {
      save(await download(`${this.path}/evidence`), `evidence-${shortId(this.latest.id)}.json`);
    } catch (error) {
      fill(
        this.#trouble,
        drawProblem(error, () => this.#saveEvidence()),
      );
    }
  }
}
