// Replies: what to say next in a conversation.

import { post } from "./api.js";
import { button, fill, form, h, submit, text, toast } from "./dom.js";
import { empty, field, heading, line, meter, results, rows } from "./parts.js";

function message(_, place) {
  const role = h("select", { "aria-label": "Speaker" }, h("option", { value: "user" }, "Customer"), h("option", { value: "assistant" }, "Agent"));
  role.selectedIndex = place % 2;
  return [h("span.speaker", role), line("Message")];
}

export function replies() {
  const conversation = rows("The conversation so far", "a message", [null], message);
  const own = h("textarea.tall", { dir: "auto" });
  const found = results();

  async function suggest() {
    const messages = conversation.values().map(([role, content]) => ({ role, content }));
    const candidates = own.value.split("\n").filter((each) => each.trim());
    let suggestions;
    if (candidates.length) {
      const { scores } = await post("v1/replies/rank", { messages, candidates });
      suggestions = candidates.map((words, place) => ({ text: words, confidence: scores[place] }));
      suggestions.sort((one, other) => other.confidence - one.confidence);
    } else {
      ({ suggestions } = await post("v1/replies/suggest", { messages }));
    }
    fill(found, suggestions.length ? h("ul.card.list", suggestions.map(reply)) : empty("No replies", "No entry has an answer to suggest."));
  }

  return [
    heading("Replies", "The entries’ answers that best continue a conversation."),
    form("card.stack", suggest,
      conversation.element,
      h("details", h("summary", "Rank my own replies instead"), field("Replies, one on each line", own)),
      h("div", submit("Suggest")),
    ),
    found,
  ];
}

function reply({ text: words, confidence }) {
  const copy = () => navigator.clipboard.writeText(words).then(() => toast("Copied."));
  return h("li.line.folds", text("p.grow", words), meter(confidence), navigator.clipboard && button("Copy", copy));
}
