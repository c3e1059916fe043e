// The dialog that imports a file. Nothing is saved until its preview is confirmed.

import { get, post } from "./api.js";
import { button, complain, dialog, fill, h, text, toast } from "./dom.js";
import { counted, field, table } from "./parts.js";

const SHOWN = 12;
const KINDS = { added: "good", updated: "warn", removed: "bad", unchanged: "" };
// The importer's messages name the command line's options, which here are fields.
const LABELS = {
  "--replaces": "It is a new version of",
  "--id-prefix": "Put before each id",
  "--question-column": "Question column",
  "--answer-column": "Answer column",
  "--id-column": "Id column",
  "--sync": "Also remove the entries that this file no longer has",
};
const relabelled = (message) => message.replace(/--[a-z-]+/g, (option) => (LABELS[option] ? `“${LABELS[option]}”` : option));

export async function upload(done) {
  const { sources } = await get("v1/info");
  const file = h("input", { type: "file" });
  const sync = h("input", { type: "checkbox" });
  const replaces = h("select", h("option", { value: "" }, "The file of the same name, if any"), sources.map((name) => h("option", name)));
  const [prefix, question, answer, id] = Array.from({ length: 4 }, () => h("input"));
  const outcome = h("div.stack", { "aria-live": "polite" });
  let latest = 0;

  async function preview() {
    const [chosen] = file.files;
    const mine = ++latest;
    fill(box.querySelector(".trouble"));
    fill(outcome, chosen && h("progress", { "aria-label": "Reading" }));
    if (!chosen) return;
    const query = {
      name: chosen.name,
      sync: sync.checked,
      replaces: replaces.value,
      id_prefix: prefix.value,
      question_column: question.value,
      answer_column: answer.value,
      id_column: id.value,
    };
    try {
      const { report, sample, change } = await post("v1/import", chosen, { ...query, preview: true });
      if (mine === latest) fill(outcome, describe(report, sample), h("div", button("Import", () => confirm(chosen, { ...query, after: change }), "primary")));
    } catch (error) {
      if (mine !== latest) return;
      fill(outcome);
      options.open = true;
      complain(new Error(relabelled(error.message)));
    }
  }

  async function confirm(chosen, query) {
    const { report } = await post("v1/import", chosen, query).catch(async (error) => {
      if (error.status === 409) await preview();
      throw error;
    });
    box.close();
    toast(`Imported ${chosen.name}: ${report.added.length} added, ${report.updated.length} updated, ${report.removed.length} removed.`);
    await done();
  }

  const options = h("details", h("summary", "Options"),
    h("div.stack.well",
      h("div.columns", field(LABELS["--replaces"], replaces), field(LABELS["--id-prefix"], prefix)),
      h("div.columns", field(LABELS["--question-column"], question), field(LABELS["--answer-column"], answer), field(LABELS["--id-column"], id)),
      h("label.line", sync, LABELS["--sync"]),
    ),
  );
  const box = dialog("Upload a spreadsheet",
    h("div.stack", { onchange: preview }, field("A CSV, Excel or JSON file of questions and answers", file), options),
    outcome,
  );
}

function describe(report, sample) {
  const some = (names) => names.slice(0, SHOWN).join(", ") + (names.length > SHOWN ? ` and ${names.length - SHOWN} more` : "");
  const skipped = report.skipped.map((row) => `${row.place} (${row.reason})`);
  return [
    h("div.stack.tight", Object.entries(KINDS).filter(([kind]) => report[kind].length).map(([kind, tone]) =>
      h("p.line", h(`span.tag.${tone}`, `${report[kind].length} ${kind}`), kind !== "unchanged" && text("span.soft.small", some(report[kind]))),
    )),
    skipped.length > 0 && h("p.note.warn", `Skipped ${counted(skipped.length, "row")}: ${some(skipped)}`),
    report.notes.map((note) => h("p.note", relabelled(note))),
    table(["Question, as it was read", "Answer"], sample.map((entry) => [text("span.clamp", entry.questions.join(" / ")), text("span.clamp", entry.answer)])),
  ];
}
