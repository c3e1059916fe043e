// Quality: how often answers are wrong, which entries clash, and learning.

import { download, get, post } from "./api.js";
import { chart } from "./chart.js";
import { button, complain, fill, form, h, submit, toast } from "./dom.js";
import { editById } from "./editor.js";
import { counted, empty, field, heading, item, percent, results, table } from "./parts.js";

const POLL_MS = 400;
const CLASHES = {
  conflict: ["bad", "Both entries have this question, with different answers. Merge them, or add metadata."],
  stolen: ["warn", "This phrasing looks more like the second entry. Move it, or add phrasings like it."],
  overlap: ["", "The second entry would answer this too. Merge them if they are one question."],
};
const METRICS = { "P@1": "best hit is right" };

export function quality(info) {
  const [measured, learned, clashes] = [results(), results(), results()];
  const maxError = h("input", { type: "number", min: 0.1, max: 50, step: "any", placeholder: "No promise", value: info.max_error ? +(info.max_error * 100).toPrecision(6) : "" });
  const file = h("input", { type: "file", hidden: true, onchange: () => addExamples().catch(complain) });

  /** Measures again only if something has changed since the last time. */
  async function measure(force = false) {
    const [now, last] = await Promise.all([get("v1/info"), follow("v1/quality", measured)]);
    let status = last;
    if (measured.isConnected && (force || last.result?.change !== now.change || last.result.examples !== now.examples)) {
      await post("v1/quality").catch((error) => error.status === 409 || Promise.reject(error));
      status = await follow("v1/quality", measured);
    }
    if (!status.result) return;
    fill(measured, report(status.result), now.promise && h("p.note", now.promise));
    fill(clashes, clashList(status.result, measure));
  }

  async function watchLearning() {
    const { result } = await follow("v1/learn", learned);
    if (result) fill(learned, lesson(result));
    await measure();
  }

  async function learn() {
    await post("v1/learn", { max_error: maxError.value ? maxError.value / 100 : null });
    await watchLearning();
  }

  async function addExamples() {
    const [chosen] = file.files;
    if (!chosen) return;
    const { examples } = await post("v1/examples/import", chosen, { name: chosen.name }).finally(() => (file.value = ""));
    toast(`There are now ${counted(examples, "example")}.`);
    await measure(true);
  }

  watchLearning().catch(complain);
  return [
    heading("Quality", "Measured on your approved examples. One that was learned from counts as it did when held out.",
      button("Download examples", () => download("examples.jsonl", "v1/examples"), "quiet"),
      button("Upload examples", () => file.click()),
      file,
    ),
    measured,
    form("card.stack", learn,
      h("div", h("h2", "Learn"), h("p.soft", "Learns from the examples and phrasings while questions go on being answered. The new model is used only if it is better.")),
      h("div.columns", field("Promise at most this % of wrong answers", maxError), h("div.row.last", submit("Learn"))),
      learned,
    ),
    clashes,
  ];
}

/** Shows a background task's progress in `place`, and returns its status once it ends or the page is left. */
async function follow(path, place) {
  for (;;) {
    const status = await get(path);
    if (status.state !== "running" || !place.isConnected) {
      fill(place, status.error && h("p.note.bad", status.error));
      return status;
    }
    const progress = h("progress", status.total ? { max: status.total, value: status.done } : {});
    fill(place, h("label.field.soft", status.step || "Starting", progress));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function report({ curve, answered, wrong, threshold }) {
  if (!curve.length) {
    return empty("No examples yet", "Mark answers right on the Ask page, approve them in Review, or upload a file with the columns question and id.");
  }
  const figure = (name, value, detail) => h("div.card", h("p.label", name), h("p.figure", value), h("p.soft.small", detail));
  const share = (name, each, noun) =>
    figure(name, each ? percent(each.value) : "–", each ? `likely ${percent(each.low)} to ${percent(each.high)}, from ${counted(each.count, noun)}` : "nothing is answered");
  return [
    h("div.columns",
      share("Answered", answered, "example"),
      share("Wrong among those", wrong, "answer"),
      figure("Threshold", percent(threshold), "the confidence needed to answer"),
    ),
    h("section.card.stack",
      h("div", h("h2", "Error against coverage"), h("p.soft", "A lower threshold answers more questions, and is wrong more often.")),
      chart(curve, wrong && { answered: answered.value, wrong: wrong.value }),
    ),
  ];
}

function lesson(result) {
  const cell = (each) => (each ? `${(each.value * 100).toFixed(1)}%` : "–");
  const rows = Object.keys(result.new).map((name) => [METRICS[name] ?? name, cell(result.old[name]), cell(result.new[name])]);
  return [
    h(`p.note.${result.adopted ? "good" : ""}`, result.verdict),
    rows.length > 0 && table(["On held-out questions", "Before", "New model"], rows),
    result.notes.map((note) => h("p.note.warn", note)),
  ];
}

function clashList({ clashes, clash_count: count }, measure) {
  const open = (id) => button(id, () => editById(id, () => measure()), "", { "aria-label": `Edit ${id}` });
  return [
    h("div.section", h("h2", "Conflicts"), h("p.soft", count ? `${counted(count, "phrasing")} that two entries compete for.` : "No entries conflict, or take each other’s questions.")),
    count > 0 && h("ul.card.list", clashes.map(({ kind, id, other, question }) =>
      item(question, CLASHES[kind][1], h(`span.tag.${CLASHES[kind][0]}`, kind), open(id), open(other)),
    )),
  ];
}
