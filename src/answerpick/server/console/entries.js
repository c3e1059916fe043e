// Entries: search and edit them, bring in a spreadsheet, and undo changes.

import { download, get, post } from "./api.js";
import { button, complain, dialog, fill, form, h, submit, text, toast } from "./dom.js";
import { edit, editById } from "./editor.js";
import { counted, empty, heading, item, results, tags, titleOf, when } from "./parts.js";
import { upload } from "./upload.js";

const PAGE = 25;

export function entries() {
  const search = h("input", { type: "search", dir: "auto", "aria-label": "Search", placeholder: "Search by words, meaning or id" });
  const found = results();
  let offset = 0;

  async function load(from = offset) {
    const page = await get("v1/entries", { search: search.value, offset: from, limit: PAGE });
    if (from && !page.entries.length) return load(0);
    offset = from;
    if (!page.total) return fill(found, empty("No entries yet", "Upload a spreadsheet of questions and answers, or write the first one."));
    const turn = (label, to) => button(label, () => load(to).then(() => found.querySelector("button").focus()), "", { disabled: to < 0 || to >= page.total });
    fill(found,
      h("ul.card.list", page.entries.map(row)),
      h("div.row.spread",
        h("span.soft", `${offset + 1} to ${offset + page.entries.length} of ${counted(page.total, "entry", "entries")}`),
        page.total > PAGE && h("div.row", turn("Previous", offset - PAGE), turn("Next", offset + PAGE)),
      ),
    );
  }

  const reload = () => load();
  const row = (entry) =>
    h("li.stack.tight",
      button([text("strong", titleOf(entry)), text("span.soft.clamp", entry.answer)], () => editById(entry.id, reload), "entry"),
      h("div.row",
        h("span.tag", entry.id),
        tags(entry.metadata),
        entry.questions.length > 1 && h("span.soft.small", counted(entry.questions.length, "phrasing")),
      ),
    );

  search.addEventListener("input", () => search.value || load(0).catch(complain));
  load().catch(complain);
  return [
    heading("Entries", "Every change shows in the next answer, and can be undone.",
      button("Changes", () => changes(reload)),
      button("Export", () => download("entries.xlsx", "v1/export", { format: "xlsx" })),
      button("Upload", () => upload(reload)),
      button("New entry", () => edit({}, reload), "primary"),
    ),
    form("line", () => load(0), search, submit("Search")),
    found,
  ];
}

async function changes(done) {
  const list = h("ul.divided");

  async function load() {
    const { changes, undoable } = await get("v1/changes");
    fill(list, changes.map(({ number, time, summary, undone }) =>
      item(`${number}. ${summary}`, when(time), undone && h("span.tag", "undone"), number === undoable && button("Undo", () => undo(number))),
    ));
  }

  async function undo(change) {
    await post("v1/undo", { change }).finally(load);
    toast(`Undid change ${change}.`);
    await done();
  }

  await load();
  dialog("Changes", list);
}
