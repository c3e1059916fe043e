// The ask box for a team's own site: <script src="https://HOST/ask.js"></script>
// It is one classic script that imports nothing, so that it loads from any origin.

(() => {
  const script = document.currentScript;
  const { key, where, placeholder, none } = script.dataset;
  const chinese = (script.closest("[lang]")?.lang ?? "").startsWith("zh");
  const words = chinese
    ? { prompt: "请输入您的问题", ask: "提问", none: "抱歉，没有找到答案。", clarify: "您想问的是：", helped: "有帮助吗？", yes: "有", no: "没有", thanks: "谢谢您的反馈。", failed: "暂时无法回答，请稍后再试。" }
    : { prompt: "Ask a question", ask: "Ask", none: "Sorry, we have no answer to that.", clarify: "Did you mean one of these?", helped: "Did this help?", yes: "Yes", no: "No", thanks: "Thank you.", failed: "We cannot answer just now. Please try again." };

  const STYLE = `
    :host { display: block; max-width: 38rem; --accent: var(--answerpick-accent, #0f766e); }
    form, .vote { display: flex; gap: .5em; align-items: center; }
    input, button { padding: .55em .9em; border: 1px solid #8888; border-radius: .5em; background: none; color: inherit; font: inherit; }
    input { flex: 1; min-width: 0; }
    button { cursor: pointer; }
    form button { border-color: var(--accent); background: var(--accent); color: #fff; }
    :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
    section:not(:empty) { display: grid; gap: .6em; margin-top: .7em; padding: 1em; border-radius: .6em; background: #8881; }
    p { margin: 0; overflow-wrap: anywhere; white-space: pre-wrap; }
    section > button { overflow-wrap: anywhere; text-align: start; }
    .vote { font-size: .87em; }
    .vote button { padding: .25em .8em; }`;

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  async function post(path, body) {
    const response = await fetch(new URL(path, script.src), {
      method: "POST",
      headers: key ? { authorization: `Bearer ${key}` } : {},
      body: JSON.stringify({ ...body, where: where ? JSON.parse(where) : null }),
      credentials: "omit",
    });
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.error.message);
    return reply;
  }

  const say = (text) => make("p", { dir: "auto" }, text);
  const input = make("input", { required: true, maxLength: 2000, dir: "auto", placeholder: placeholder ?? words.prompt, ariaLabel: words.prompt });
  const output = make("section", { ariaLive: "polite", tabIndex: -1 });
  let latest = 0;

  function answer(question, hit) {
    const vote = (right) => () => {
      votes.replaceChildren(words.thanks);
      post("v1/feedback", { question, id: hit.id, right }).catch(() => votes.replaceChildren(words.failed));
    };
    const votes = make("div", { className: "vote" }, words.helped, make("button", { onclick: vote(true) }, words.yes), make("button", { onclick: vote(false) }, words.no));
    output.replaceChildren(say(hit.answer || hit.matched), votes);
  }

  function show({ question, decision, hits }) {
    if (decision === "answer") return answer(question, hits[0]);
    if (decision === "none") return output.replaceChildren(say(none ?? words.none));
    const likely = hits.filter((hit, place) => !place || hit.confidence >= 0.05);
    // Two entries may share a question, and then only their answers tell them apart.
    const label = (hit) => hit.matched.slice(0, 160) + (likely.some((other) => other !== hit && other.matched === hit.matched) ? ` (${hit.answer.slice(0, 70)}…)` : "");
    const choose = (hit) => () => {
      answer(question, hit);
      output.focus();
    };
    output.replaceChildren(say(words.clarify), ...likely.map((hit) => make("button", { dir: "auto", onclick: choose(hit) }, label(hit))));
  }

  async function onsubmit(event) {
    event.preventDefault();
    const mine = ++latest;
    try {
      const result = await post("v1/ask", { question: input.value });
      if (mine === latest) show(result);
    } catch (error) {
      console.error("answerpick:", error.message);
      if (mine === latest) output.replaceChildren(say(words.failed));
    }
  }

  const host = make("div", { className: "answerpick" });
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(make("form", { onsubmit }, input, make("button", {}, words.ask)), output);
  if (document.body?.contains(script)) script.after(host);
  else if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
