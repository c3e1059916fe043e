"""An evaluation as one HTML page that loads nothing and runs nothing."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from itertools import pairwise

from answerpick.evaluation.calibration import error_against_coverage, reliability
from answerpick.evaluation.evaluation import Evaluation

_ROWS = 20
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --accent: #2a7de1; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2.2rem 0 .2rem; font-size: 1.2rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .35rem .8rem .35rem 0; border-bottom: 1px solid var(--line); }
td { overflow-wrap: anywhere; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); gap: 0 2rem; }
svg { width: 100%; font-size: 12px; fill: currentColor; }
svg line { stroke: var(--line); }
svg polyline { fill: none; stroke: var(--accent); stroke-width: 2; }
svg circle { fill: var(--accent); }
"""
Point = tuple[float, float]


def page(evaluation: Evaluation) -> str:
    confidence, right = evaluation.confidence, evaluation.right
    curve = [(answered, wrong) for answered, wrong, _ in error_against_coverage(confidence, right)]
    bins = [(each.confidence, each.accuracy) for each in reliability(confidence, right)]
    metrics, baseline = evaluation.metrics, evaluation.baseline
    in_use = [(metrics["answered"].value, wrong.value)] if (wrong := metrics.get("wrong among the answered")) else []
    highest = next(top for top in (0.1, 0.2, 0.4, 0.6, 1.0) if top >= max(wrong for _, wrong in curve + in_use))
    misses = sorted(
        (
            (result.hits[0], example, result.decision)
            for result, example, is_right in zip(evaluation.results, evaluation.examples, right, strict=True)
            if result.hits and not is_right
        ),
        key=lambda miss: -miss[0].confidence,
    )
    confused = Counter((", ".join(example.ids), hit.id) for hit, example, _ in misses if example.ids)
    summary = _table(
        ["% (95% interval)", "answerpick", "BM25", "Questions"],
        [[name, value, baseline.get(name, ""), f"{value.count:,}"] for name, value in metrics.items()],
    )
    worst = _table(
        ["Question", "Right", "Best hit", "It matched", "Confidence", "Decision"],
        [
            [
                each.question[:300],
                ", ".join(each.ids) or "(out of scope)",
                hit.id,
                hit.matched[:200],
                f"{hit.confidence:.0%}",
                decision,
            ]
            for hit, each, decision in misses[:_ROWS]
        ],
    )
    errors = _chart(
        curve[:: len(curve) // 400 + 1] + curve[-1:], in_use, [], highest, "questions answered", "wrong among them"
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>answerpick evaluation</title><style>{_STYLE}</style>
<h1>Evaluation on {len(right):,} questions</h1>
{summary}
<div class="charts">
<section><h2>Error against coverage</h2>
<p>A lower threshold answers more, and is wrong more often. The dot is the threshold in use.</p>
{errors}</section>
<section><h2>Calibration</h2>
<p>On the diagonal, confidence means what it says.
The expected calibration error is {evaluation.calibration_error:.3f}.</p>
{_chart(bins, bins, [(0, 0), (1, 1)], 1, "confidence", "best hit is right")}</section>
</div>
<h2>Entries most often confused</h2>
{_table(["Right entry", "Chosen instead", "Times"], [[*pair, count] for pair, count in confused.most_common(_ROWS)])}
<h2>The most confident misses</h2>
{worst}
</html>
"""


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>" if rows else "<p>None.</p>"


def _chart(line: list[Point], dots: list[Point], guide: list[Point], top: float, across: str, up: str) -> str:
    """Shares from 0 to 1 across, and from 0 to `top` up."""

    def at(point: Point) -> Point:
        return round(56 + point[0] * 340, 1), round(250 - point[1] / top * 240, 1)

    marks, rules = [], list(pairwise(guide))
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = at((share, share * top))
        rules.append(((0, share * top), (1, share * top)))
        marks.append(f'<text x="{x}" y="268" text-anchor="middle">{share:.0%}</text>')
        marks.append(f'<text x="50" y="{y + 4}" text-anchor="end">{share * top:.0%}</text>')
    marks += ['<line x1="{}" y1="{}" x2="{}" y2="{}"/>'.format(*at(start), *at(end)) for start, end in rules]
    marks.append('<polyline points="{}"/>'.format(" ".join(f"{x},{y}" for x, y in map(at, line))))
    marks += [f'<circle cx="{x}" cy="{y}" r="4"/>' for x, y in map(at, dots)]
    return (
        f'<svg viewBox="0 0 420 295" role="img" aria-label="{up} against {across}">{"".join(marks)}'
        f'<text x="226" y="288" text-anchor="middle">{across}</text>'
        f'<text transform="translate(12 130) rotate(-90)" text-anchor="middle">{up}</text></svg>'
    )
