// Review: turn declined and disputed questions into phrasings, entries and examples.

import { call, download, get, post } from "./api.js";
import { button, complain, dialog, fill, form, h, submit, text, toast } from "./dom.js";
import { edit } from "./editor.js";
import { counted, empty, heading, item, meter, results, tags, titleOf } from "./parts.js";

export function review(info) {
  const found = fill(results(), h("progress", { "aria-label": "Loading" }));
  found.tabIndex = -1;

  async function load() {
    const { groups, confirmed } = await get("v1/review");
    fill(found,
      groups.map((group) => card(group, done)),
      confirmed.length > 0 && [
        h("div.section", h("h2", "Customers said that these were right"), h("p.soft", "Approve one and it becomes an example to learn from.")),
        h("ul.card.list", confirmed.map((each) => confirmation(each, done))),
      ],
      !groups.length && !confirmed.length && (info.log_days
        ? empty("Nothing to review", "Questions that get no answer, and answers that someone calls wrong, gather here.")
        : empty("The log is off", "Start the server without --no-log to gather questions here.")),
    );
  }

  async function done(message) {
    toast(message);
    await load();
    found.focus({ preventScroll: true });
  }

  function erase() {
    const box = dialog("Erase the log?",
      h("p", "This erases every logged question and all feedback, for good. Entries and examples stay."),
      h("div", button("Erase it", async () => {
        await call("DELETE", "v1/log");
        box.close();
        await done("The log is erased.");
      }, "danger")),
    );
  }

  load().catch((error) => fill(found) && complain(error));
  const kept = info.log_days ? ` Questions are kept for ${counted(info.log_days, "day")}.` : "";
  return [
    heading("Review", `What went unanswered or was disputed, commonest first.${kept}`,
      button("Download the log", () => download("questions.jsonl", "v1/log"), "quiet"),
      button("Erase the log", erase, "quiet"),
    ),
    found,
  ];
}

function card({ times, questions, entries }, done) {
  const ticks = questions.map(() => h("input", { type: "checkbox", checked: true }));
  const disputed = new Set(questions.flatMap((each) => each.wrong));

  function ticked() {
    const chosen = questions.filter((_, place) => ticks[place].checked).map((each) => each.question);
    if (!chosen.length) throw new Error("Tick at least one question.");
    return [...new Set(chosen)];
  }

  async function attach(id, chosen = ticked()) {
    const { notes } = await post("v1/review/attach", { id, questions: chosen });
    await done([`Added to ${id}, which answers ${chosen.length > 1 ? "them" : "it"} from now on.`, ...notes].join(" "));
  }

  function create() {
    const chosen = ticked();
    edit({ questions: chosen, metadata: questions[0].where }, async () => {
      await post("v1/review/dismiss", { questions: chosen });
      await done("The new entry answers from now on.");
    });
  }

  async function decline() {
    await post("v1/examples", { examples: ticked().map((question) => ({ question, ids: [] })) });
    await done("Kept as an example of what to decline.");
  }

  const dismiss = () => post("v1/review/dismiss", { questions: ticked() }).then(() => done("Dismissed."));
  const asked = ({ question, where, declined, disputed }, place) =>
    h("li", h("label.line.folds",
      h("span.line.grow", questions.length > 1 && ticks[place], text(place ? "span" : "h2", question)),
      tags(where),
      declined > 0 && h("span.soft.small.number", `declined ${counted(declined, "time")}`),
      disputed > 0 && h("span.tag.bad", `called wrong ${counted(disputed, "time")}`),
    ));

  return h("article.card.stack",
    h("div.line", h("span.count.warn", { title: "Times in all" }, times), h("ul.stack.tight.grow", questions.map(asked))),
    entries.length > 0 && h("ul.divided.well", entries.map((entry) =>
      item(entry.question, entry.answer,
        disputed.has(entry.id) && h("span.tag.bad", "called wrong"),
        meter(entry.confidence),
        button("Add to this entry", () => attach(entry.id)),
      ),
    )),
    h("div.row.spread",
      h("div.row", button("New entry", create, "primary"), button("Find an entry", () => pick(ticked()[0], attach))),
      h("div.row", button("Out of scope", decline, "quiet"), button("Dismiss", dismiss, "quiet")),
    ),
  );
}

function confirmation({ question, times, entry }, done) {
  const approve = () => post("v1/examples", { examples: [{ question, ids: [entry.id] }] }).then(() => done("Approved."));
  const dismiss = () => post("v1/review/dismiss", { questions: [question] }).then(() => done("Dismissed."));
  return item(question, `${entry.question} ${entry.answer}`.trim(),
    h("span.soft.small.number", counted(times, "time")), button("Approve", approve), button("Dismiss", dismiss, "quiet"),
  );
}

async function pick(question, choose) {
  const search = h("input", { type: "search", maxlength: 1000, "aria-label": "Search", value: question.slice(0, 1000) });
  const list = h("ul.divided");
  const take = (id) => choose(id).then(() => box.close());

  async function load() {
    const { entries } = await get("v1/entries", { search: search.value, limit: 8 });
    fill(list, entries.map((entry) => item(titleOf(entry), entry.answer, button("Add to this entry", () => take(entry.id)))));
  }

  const box = dialog("Find an entry", form("line", load, search, submit("Search")), list);
  await load();
}
