// Why a hit won or lost, in an editor's words.

import { h } from "./dom.js";
import { bar } from "./parts.js";

const OF_A_TEXT = {
  similarity: "Closeness in meaning to",
  words: "Words shared with",
  word_pairs: "Phrases shared with",
  coverage: "Share of the question found in",
  opening: "Shared words early in",
  focus: "Little else said in",
  length: "Length of",
  negation: "Agreement on “not” with",
  present: "Having",
};
const TEXTS = { phrasing: "a phrasing", answer: "the answer" };
const OTHERS = [
  [/^exact_phrasing/, "The question is one of its phrasings"],
  [/^similarity/, "Closest meaning in the entry"],
  [/^mean_similarity/, "Closeness of the entry as a whole"],
  [/coverage$/, "Share of the question in the entry"],
  [/share$/, "Its part in explaining the question"],
  [/^crowding/, "Likeness to other near entries"],
  [/^rows/, "How many phrasings it has"],
  [/^head/, "Likeness to its learned questions"],
  [/^learned/, "What was learned from examples"],
  [/^rerank/, "The reranker’s opinion"],
  [/^signal/, "A trained network’s opinion"],
];

function meaning(name) {
  const [, kind, feature] = name.match(/^(phrasing|answer)_(.+)/) ?? [];
  if (OF_A_TEXT[feature]) return `${OF_A_TEXT[feature]} ${TEXTS[kind]}`;
  return OTHERS.find(([pattern]) => pattern.test(name))?.[1] ?? name.replaceAll("_", " ");
}

/** Each bar is what the signal adds to the hit's score, or takes from it, beside its best rival. */
export function why(signals, first) {
  const most = Math.max(...signals.map((signal) => Math.abs(signal.effect)));
  const lines = signals.map(({ name, value, effect }) =>
    h("li.line", { title: `${name} is ${value}` },
      h("span.grow", meaning(name)),
      bar(Math.abs(effect) / most, effect < 0 ? "against" : ""),
      h("span.number", `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(1)}`),
    ),
  );
  return h("details", { open: first }, h("summary", first ? "Why it came first" : "Why it came later"), h("ul.signals", lines));
}
