// Builds pages. A string only ever becomes a text node or an attribute's value, so no user's text can be markup.

const HAN = /\p{Script=Han}/u;
const KANA = /[\p{Script=Hiragana}\p{Script=Katakana}]/u;

/** `h("p.soft", {title: "x"}, children...)`. The attributes may be left out, and `onclick` and the like are listeners. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") element.value = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...rest);
}

/** Replaces an element's children. Lists are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** Someone's words, with their line breaks, direction and the fonts for their language. */
export function text(selector, words) {
  const lang = KANA.test(words) ? "ja" : HAN.test(words) ? "zh" : null;
  return h(`${selector}.text`, { dir: "auto", lang }, words);
}

export function toast(message, tone = "") {
  const note = h(`p.note.${tone}`, message);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), tone ? 9000 : 5000);
}

/** An open dialog hides the rest of the page, so an error inside one is shown there. */
export function complain(error) {
  const place = [...document.querySelectorAll("dialog[open] .trouble")].at(-1);
  if (!place) return toast(error.message, "bad");
  fill(place, h("p.note.bad", error.message)).scrollIntoView({ block: "nearest" });
}

/** Runs `work` once at a time. The button is not disabled meanwhile, since it would lose the keyboard's focus. */
async function whileBusy(control, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  document.querySelectorAll(".trouble").forEach((place) => fill(place));
  try {
    await work(control);
  } catch (error) {
    complain(error);
  } finally {
    control.ariaBusy = null;
  }
}

export function button(label, work, kind = "", attributes = {}) {
  const onclick = (event) => whileBusy(event.currentTarget, work);
  return h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

export const submit = (label) => h("button.primary", { type: "submit" }, label);

/** A form that runs `work` when it is submitted, which Ctrl-Enter does from any field. */
export function form(selector, work, ...children) {
  const element = h(`form.${selector}`, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(element.querySelector("[type=submit]") ?? element, work);
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) element.requestSubmit();
  });
  return element;
}

/** Opens a modal dialog. It is returned, to be closed with `close()`. */
export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const close = button("Close", () => element.close(), "quiet");
  const trouble = h("div.trouble", { role: "alert" });
  fill(element, h("div.stack", h("div.line.spread", h("h2", title), close), children, trouble));
  document.body.append(element);
  element.showModal();
  element.querySelector("textarea, input")?.focus();
  return element;
}
