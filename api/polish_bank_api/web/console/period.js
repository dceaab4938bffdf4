// A form that asks for a period, and puts it in the address.

import { button, element, fill } from "../common/dom.js";
import { addressOf, zone } from "./address.js";
import { drawProblem, field, form, input, submit } from "./parts.js";
import { momentOf, usualPeriods, wallTime } from "./times.js";

/**
 * @param {object} search
 * @param {string} search.path of the view that shows the results
 * @param {Record<string, string>} search.params of the present address
 * @param {string} search.action the button's words
 * @param {HTMLElement[]} [search.fields] others, which come first
 * @param {() => Record<string, string>} [search.values] of those
 */
export function drawPeriodForm({ path, params, action, fields = [], values = () => ({}) }) {
  if ([params.from, params.to].some((at) => at && !/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(at)))
    throw new Error("A time in this address is damaged.");
  const trouble = element("div");
  const times = ["from", "to"].map((name) =>
    input("datetime-local", name, { step: "1", defaultValue: params[name] ? wallTime(params[name], zone()) : "" }),
  );

  /** @param {{ from: string, to: string }} [period] */
  function search(period) {
    try {
      // An untouched field keeps its moment, which may be in an hour that happened twice.
      const moment = (/** @type {HTMLInputElement} */ { name, value, defaultValue }) =>
        value && (Date.parse(`${value}Z`) === Date.parse(`${defaultValue}Z`) ? params[name] : momentOf(value, zone()));
      const { from, to } = period ?? { from: moment(times[0]), to: moment(times[1]) };
      if (from && to && Date.parse(from) >= Date.parse(to)) throw new Error("From must be before To.");
      const before = location.hash;
      location.assign(addressOf(path, { ...values(), from, to }));
      if (location.hash === before) dispatchEvent(new Event("hashchange"));
    } catch (error) {
      fill(trouble, drawProblem(error));
    }
  }

  const all = [...fields, field(`From (${zone()})`, times[0]), field("To, not including", times[1])];
  const usual = Object.entries(usualPeriods(zone())).map(([name, period]) =>
    button(name, () => search(period), "plain"),
  );
  return form("panel", [element("div.fields", all), trouble, element("div.row", submit(action), usual)], () =>
    search(),
  );
}
