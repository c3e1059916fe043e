// The dialog that edits one entry. Before it saves, it replays past questions.

import { call, entryPath, get, post } from "./api.js";
import { button, dialog, fill, form, h, submit, text, toast } from "./dom.js";
import { counted, field, item, line, rows, titleOf, when } from "./parts.js";

const UNANSWERED = { clarify: "a short list", none: "no answer" };

export const editById = async (id, done) => edit(await get(entryPath(id)), done);

/** An `entry` with no version is new. `done` is given the saved entry, or null once it is removed. */
export function edit(entry, done) {
  const { id = "", version = null, questions = [""], answer = "", metadata = {} } = entry;
  const phrasings = rows("Phrasings (customers see only the first)", "a phrasing", questions, (words) => line("Phrasing", words));
  const labels = rows("Metadata", "metadata", Object.entries(metadata), ([key, value] = []) => [line("Key", key), line("Value", value)]);
  const answerBox = h("textarea.tall", { dir: "auto", value: answer });
  const idBox = h("input", { placeholder: "Made for you if left blank" });
  const next = h("div.stack", { tabindex: -1 });

  const content = () => ({
    questions: phrasings.values().flat(),
    answer: answerBox.value,
    metadata: Object.fromEntries(labels.values().filter(([key]) => key.trim()).map(([key, value]) => [key.trim(), value])),
  });
  const reopen = (other) => {
    box.close();
    edit(other, done);
  };
  const offer = (...children) => fill(next, children).focus();

  /** `wanted` is the new content, or null to remove the entry. `seen` is the version that it may replace. */
  async function commit(wanted, seen, remark = "") {
    let saved = null;
    try {
      if (!wanted) await call("DELETE", entryPath(id), { query: { version: seen } });
      else if (id) saved = await call("PUT", entryPath(id), { body: { ...wanted, version: seen } });
      else saved = await post("v1/entries", { ...wanted, id: idBox.value.trim() });
    } catch (error) {
      if (error.status !== 409 || !id) throw error;
      return clash(wanted);
    }
    box.close();
    toast([wanted ? "Saved." : "Removed. Changes can undo it.", remark, ...(saved?.notes ?? [])].join(" "));
    await done(saved);
  }

  async function clash(wanted) {
    const theirs = await get(entryPath(id)).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    offer(
      h("p.note.warn", { role: "alert" }, `Someone ${theirs ? "changed" : "removed"} this entry while you had it open. Yours is not saved.`),
      theirs && h("div.well.stack.tight", theirs.questions.map((q) => text("h3", q)), text("p", theirs.answer)),
      h("div.row",
        theirs && button("Start again from theirs", () => reopen(theirs), "primary"),
        button(theirs ? "Overwrite theirs" : "Bring it back", () => commit(wanted, theirs?.version ?? null), "danger"),
      ),
    );
  }

  async function rehearse(wanted) {
    const { replayed, changed } = await post("v1/replay", { id: id || idBox.value.trim(), entry: wanted });
    const asked = counted(replayed, "past question");
    const calm = replayed ? `No answer changes among ${asked}.` : "";
    if (wanted && !changed.length) return commit(wanted, version, calm);
    offer(
      h("p.note.warn", changed.length ? `This changes the outcome of ${changed.length} of ${asked}.` : `Remove this entry? ${calm}`),
      h("ul.divided", changed.slice(0, 30).map(difference)),
      h("div.row", button(wanted ? "Save with these changes" : "Remove it", () => commit(wanted, version), "primary")),
    );
  }

  const fields = form("stack", () => rehearse(content()),
    phrasings.element,
    field("Answer", answerBox),
    labels.element,
    !id && field("Id", idBox),
    h("div.row.spread",
      submit("Check and save"),
      Boolean(version) && h("div.row",
        button("History", async () => offer(await history(id, (old) => reopen({ ...old, version }))), "quiet"),
        button("Remove", () => rehearse(null), "quiet.danger"),
      ),
    ),
  );
  // What was rehearsed must be what is saved.
  fields.addEventListener("input", () => fill(next));
  fields.addEventListener("click", (event) => event.target.closest("fieldset button") && fill(next));
  const box = dialog(id ? `Entry ${id}` : "New entry", fields, next);
}

function difference({ times, before, after }) {
  const outcome = (result) => UNANSWERED[result.decision] ?? result.hits[0].id;
  const reworded = before.decision === "answer" && outcome(before) === outcome(after);
  const tone = before.decision === "answer" ? "warn" : after.decision === "answer" ? "good" : "";
  return h("li.line.folds",
    text("span.grow", before.question),
    times > 1 && h("span.soft.small.number", `asked ${times} times`),
    h(`span.tag.${reworded ? "" : tone}`, reworded ? "gets the new wording" : `${outcome(before)} → ${outcome(after)}`),
  );
}

async function history(id, restore) {
  const { changes } = await get("v1/changes", { id });
  return h("ul.divided", changes.map(({ time, summary, before }) =>
    item(
      `${when(time)}: ${summary}`,
      before ? `Before it: ${titleOf(before)} ${before.answer}` : "This added the entry.",
      before && button("Open that version", () => restore(before)),
    ),
  ));
}
