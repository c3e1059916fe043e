// Duplicates: find a question among the entries, compare two, or group a list.

import { post } from "./api.js";
import { fill, form, h, submit, text } from "./dom.js";
import { counted, field, heading, item, meter, results } from "./parts.js";

const verdict = (duplicate) => h(`span.tag.${duplicate ? "good" : ""}`, duplicate ? "same question" : "different");
const box = () => h("input", { required: true, dir: "auto" });

/** A card whose `work` gives what to show beneath its fields. */
function tool(title, action, fields, work) {
  const found = results();
  return form("card.stack", async () => fill(found, await work()), h("h2", title), fields, h("div", submit(action)), found);
}

export function duplicates() {
  const [question, a, b] = [box(), box(), box()];
  const list = h("textarea.tall", { required: true, dir: "auto" });

  async function find() {
    const { matches } = await post("v1/duplicates/find", { question: question.value });
    if (!matches.length) return h("p.soft", "No entry has a question to compare with.");
    return h("ul.divided", matches.map((match) => item(match.question, match.answer, verdict(match.duplicate), meter(match.confidence))));
  }

  async function compare() {
    const { comparisons } = await post("v1/duplicates/compare", { pairs: [{ a: a.value, b: b.value }] });
    return comparisons.map(({ duplicate, confidence }) => h("p.line", verdict(duplicate), meter(confidence)));
  }

  async function group() {
    const questions = list.value.split("\n").filter((each) => each.trim());
    const { groups } = await post("v1/duplicates/groups", { questions });
    return [
      h("p.soft", `${counted(groups.length, "group")}, and ${counted(questions.length - groups.flat().length, "question")} in none.`),
      groups.map((places) => h("div.well.line", h("span.count.good", places.length), h("ul.grow", places.map((place) => text("li", questions[place]))))),
    ];
  }

  return [
    heading("Duplicates", "Which questions ask the same thing."),
    tool("Has it been asked before?", "Find", field("A new question", question), find),
    tool("Compare two questions", "Compare", h("div.columns", field("First question", a), field("Second question", b)), compare),
    tool("Group a list", "Group", field("Questions, one on each line", list), group),
  ];
}
