// Threads: which comments answer a forum question.

import { post } from "./api.js";
import { fill, form, h, submit, text } from "./dom.js";
import { field, heading, line, meter, results, rows } from "./parts.js";

const TONES = { good: "good", yes: "good", potential: "warn", unsure: "warn", bad: "bad", no: "bad" };
const comment = () => [h("span.speaker", h("input", { "aria-label": "Author", placeholder: "Author" })), line("Comment")];

export function threads() {
  const [title, author] = [h("input", { required: true, dir: "auto" }), h("input")];
  const body = h("textarea", { rows: 2, dir: "auto" });
  const typed = rows("Comments, in order", "a comment", [null, null], comment);
  const found = results();

  async function label() {
    const comments = typed.values().filter(([, words]) => words.trim()).map(([name, words], place) => ({ id: `${place + 1}`, author: name, text: words }));
    const thread = { title: title.value, body: body.value, author: author.value, comments };
    const [labelled] = (await post("v1/threads/label", { threads: [thread] })).threads;
    fill(found,
      labelled.verdict && h("p.line", "The thread’s answer:", h(`strong.tag.${TONES[labelled.verdict]}`, labelled.verdict)),
      comments.length > 0 && h("ul.card.list", labelled.comments.map(({ label, p_good: good }, place) =>
        h("li.line.folds", text("p.grow", comments[place].text), h(`span.tag.${TONES[label]}`, label), meter(good, "Chance that it is a good answer")),
      )),
      !labelled.trained && h("p.soft.small", "These labels are untrained. Start the server with --threads-model to use ones learned from your forum."),
    );
  }

  return [
    heading("Threads", "Which comments answer a forum question, and whether they say yes or no."),
    form("card.stack", label,
      h("div.columns", field("Question", title), field("Who asked", author)),
      field("Details", body),
      typed.element,
      h("div", submit("Label")),
    ),
    found,
  ];
}
