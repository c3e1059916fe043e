// Takes the key from the link, and shows the page that the address names.

import { get, hasKey, keepKey } from "./api.js";
import { ask } from "./ask.js";
import { complain, fill, form, h, submit } from "./dom.js";
import { duplicates } from "./duplicates.js";
import { entries } from "./entries.js";
import { counted, field, heading } from "./parts.js";
import { quality } from "./quality.js";
import { replies } from "./replies.js";
import { review } from "./review.js";
import { threads } from "./threads.js";

const PAGES = new Map(Object.entries({ ask, entries, review, quality, duplicates, replies, threads }));
const main = document.querySelector("main");

async function summarise() {
  const info = await get("v1/info");
  const lines = [counted(info.entries, "entry", "entries"), counted(info.examples, "example")];
  fill(document.getElementById("summary"), [...lines, info.learned ? "Learned model" : "Untrained model"].join("\n"));
  return info;
}

function signIn(refused) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const enter = () => {
    keepKey(key.value);
    return show();
  };
  return [
    heading("Sign in", "Open the link that answerpick serve printed, or paste the editor key."),
    form("card.stack", enter, field("Editor key", key), refused && h("p.note.bad", { role: "alert" }, "That is not the editor key."), h("div", submit("Sign in"))),
  ];
}

async function show() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    keepKey(key);
    history.replaceState(null, "", "#ask");
  }
  const name = PAGES.has(location.hash.slice(1)) ? location.hash.slice(1) : "ask";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  // Each visit has a page of its own, so a slow reply to an earlier one has nowhere to show.
  const page = h("div.stack");
  fill(main, page);
  try {
    fill(page, hasKey() ? PAGES.get(name)(await summarise()) : signIn(false));
  } catch (error) {
    if (error.status === 401 || error.status === 403) fill(page, signIn(true));
    else complain(error);
  }
  if (!page.isConnected) return;
  document.title = `${page.querySelector("h1")?.textContent ?? "Console"} · answerpick`;
  (page.querySelector("[autofocus], [type=password]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", show);
addEventListener("answerpick-change", () => summarise().catch(() => {}));
show();
