// Ask: try a question, see why each hit placed, and say whether it was right.

import { post } from "./api.js";
import { button, fill, form, h, submit, text, toast } from "./dom.js";
import { editById } from "./editor.js";
import { empty, field, heading, meter, results, tags } from "./parts.js";
import { why } from "./signals.js";

const DECISIONS = {
  answer: ["good", "Answered", "The customer gets the first entry."],
  clarify: ["warn", "Not sure", "The customer is offered a short list."],
  none: ["bad", "No answer", "The customer is told that nothing fits. These came nearest."],
};
const THANKS = {
  example: "Kept as an example to learn from.",
  review: "Sent to Review.",
  dropped: "The log is off, so this was not kept.",
};

export function ask() {
  const question = h("input", { required: true, autofocus: true, dir: "auto", "aria-label": "Question", placeholder: "Ask as a customer would" });
  const filter = h("input", { placeholder: "product=home, region=north" });
  const found = fill(results(), empty("Try a question", "You will see what a customer would get, how sure it is, and why."));

  async function run() {
    const where = filterOf(filter.value);
    const result = await post("v1/ask", { question: question.value, where, explain: true });
    const [tone, verdict, meaning] = DECISIONS[result.decision];
    fill(found,
      h("p.line", h(`strong.tag.${tone}`, verdict), h("span.soft", meaning)),
      result.hits.map((hit, place) => card(result, hit, place, where, run)),
    );
  }

  return [
    heading("Ask", "Mark an answer right and it becomes an example to learn from. Mark it wrong and it goes to Review."),
    form("stack.tight", run,
      h("div.line.search", question, submit("Ask")),
      h("details", h("summary", "Filter"), field("Only entries with this metadata", filter)),
    ),
    found,
  ];
}

function filterOf(typed) {
  const items = typed.split(/[,，](?=[^,，]*=)/).filter((item) => item.trim());
  if (items.some((item) => !item.includes("="))) throw new Error("Write the filter as key=value.");
  return Object.fromEntries(items.map((item) => item.split(/=(.*)/s, 2).map((part) => part.trim())));
}

function card(result, hit, place, where, askAgain) {
  const chosen = place === 0 && result.decision === "answer";
  const votes = [true, false].map((right) =>
    button(right ? "Right" : "Wrong", async (pressed) => {
      if (pressed.ariaPressed === "true") return;
      const { status } = await post("v1/feedback", { question: result.question, id: hit.id, right, where });
      votes.forEach((vote) => (vote.ariaPressed = String(vote === pressed)));
      toast(THANKS[status]);
    }, "", { "aria-pressed": "false" }),
  );
  // An entry with no phrasing matches on its answer, which is shown anyway.
  const title = hit.answer.includes(hit.matched) ? hit.id : hit.matched;
  return h(`article.card.stack.${chosen ? "chosen" : ""}`,
    h("div.stack.tight",
      h("div.line.spread", text("h2", title), meter(hit.confidence)),
      text(place ? "p.soft.clamp" : "p", hit.answer),
    ),
    Boolean(hit.signals) && why(hit.signals, place === 0),
    h("div.row.spread",
      h("div.row", h("span.tag", hit.id), tags(hit.metadata)),
      h("div.row", button("Edit", () => editById(hit.id, askAgain), "quiet"), votes),
    ),
  );
}
