// Error against coverage. Places are percentages, so the chart fits any width while its text keeps its size.

import { h } from "./dom.js";
import { percent } from "./parts.js";

const STEPS = [0, 0.2, 0.4, 0.6, 0.8, 1];
const [LEFT, WIDE, TOP, HIGH] = [12, 85, 5, 78];

/** `now` is the point for the threshold in use, if anything is answered. */
export function chart(curve, now) {
  const highest = Math.max(...curve.map((point) => point.wrong), now?.wrong ?? 0);
  const most = [0.05, 0.1, 0.2, 0.3, 0.5, 1].find((each) => each >= highest);
  const across = (share) => LEFT + share * WIDE;
  const up = (share) => TOP + (1 - share / most) * HIGH;
  const label = (x, y, anchor, words, kind = "") => h(`svg:text.${kind}`, { x: `${x}%`, y: `${y}%`, "text-anchor": anchor }, words);
  const points = curve.map(({ answered, wrong }) => `${across(answered)},${up(wrong)}`).join(" ");
  const floor = `${across(1)},${up(0)} ${across(curve[0].answered)},${up(0)}`;

  return h("svg:svg.chart", { role: "img", "aria-label": `Answering every question, ${percent(curve.at(-1).wrong)} would be wrong.` },
    STEPS.map((step) => [
      h("svg:line", { x1: `${LEFT}%`, x2: `${across(1)}%`, y1: `${up(step * most)}%`, y2: `${up(step * most)}%` }),
      label(LEFT - 1.5, up(step * most) + 1.5, "end", percent(step * most)),
      label(across(step), up(0) + 7, "middle", percent(step)),
    ]),
    h("svg:svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      h("svg:polygon", { points: `${points} ${floor}` }),
      h("svg:polyline", { points, "vector-effect": "non-scaling-stroke" }),
    ),
    now && [
      h("svg:circle", { cx: `${across(now.answered)}%`, cy: `${up(now.wrong)}%`, r: 6 }),
      label(across(now.answered), up(now.wrong) - 5, "middle", "now", "mark"),
    ],
    label(across(0.5), 99, "middle", "questions answered"),
    h("svg:text", { x: -120, y: 8, transform: "rotate(-90)", "text-anchor": "middle" }, "wrong among them"),
  );
}
