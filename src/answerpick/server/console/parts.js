// The pieces that several pages show.

import { button, h, text } from "./dom.js";

export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const titleOf = (entry) => entry.questions[0] ?? entry.id;

export function heading(title, purpose, ...actions) {
  return h("div.row.heading", h("div.stack.tight", h("h1", title), h("p.soft", purpose)), h("div.row", actions));
}

export const empty = (title, advice) => h("div.empty", h("h2", title), h("p.soft", advice));
export const field = (label, control) => h("label.field", h("span.label", label), control);
export const tags = (metadata) => Object.entries(metadata).map(([key, value]) => h("span.tag", `${key}: ${value}`));
export const results = () => h("div.stack", { "aria-live": "polite" });

export function bar(share, kind = "") {
  const filled = h(`span.${kind}`);
  filled.style.width = percent(Math.min(share, 1));
  return h("span.track", { "aria-hidden": "true" }, filled);
}

export function meter(share, title = "Confidence") {
  return h("span.meter", { title }, bar(share), h("span.number", percent(share)));
}

/** One line of a list: a title, a few lines of text, and anything to go at its right. */
export function item(title, body, ...ends) {
  const words = h("div.grow", Boolean(title) && text("h3", title), Boolean(body) && text("p.soft.clamp", body));
  return h("li.line.folds", words, ends);
}

export function table(header, rows) {
  const head = h("thead", h("tr", header.map((name) => h("th", { scope: "col" }, name))));
  return h("table", head, h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell))))));
}

/** Rows that can be added and removed. `make(value)` gives a row's controls, and `values()` what they now hold. */
export function rows(legend, noun, given, make) {
  const list = h("ul.stack.tight");
  const more = button(`Add ${noun}`, () => add().querySelector("textarea").focus(), "quiet");

  function add(value) {
    const remove = () => {
      row.remove();
      more.focus();
    };
    const row = h("li.line", make(value, list.children.length), button("✕", remove, "quiet", { "aria-label": `Remove ${noun}` }));
    return list.appendChild(row);
  }

  given.forEach((value) => add(value));
  return {
    element: h("fieldset.stack.tight", h("legend", legend), list, h("div", more)),
    values: () => [...list.children].map((row) => [...row.querySelectorAll("input, select, textarea")].map((c) => c.value)),
  };
}

/** A field that looks like one line, and yet keeps any line breaks in its value. */
export const line = (label, value = "") => h("textarea", { rows: 1, dir: "auto", "aria-label": label, placeholder: label, value });
