import json
from html.parser import HTMLParser
from pathlib import Path

import ir_measures
import numpy as np
import pytest
from scipy.stats import binomtest

from answerpick import Entry
from answerpick.evaluation.calibration import calibration_error, error_against_coverage
from answerpick.evaluation.paired import paired_test


def test_the_report_is_self_contained_and_keeps_text_as_text(cli, kb):
    kb.add([Entry("<b>id", ["<img src=x onerror=alert(1)>"], "Answer")])
    Path("q.csv").write_text("question,id\n<img src=x onerror=alert(1)>,a\nflood,c\nparrots,\n")
    assert cli("evaluate", "four.kb", "q.csv", "--report", "page.html").code == 0
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(Path("page.html").read_text(encoding="utf-8"))
    assert tags.count("svg") == 2
    assert not {"img", "b", "script", "link", "src", "href"} & set(tags)
    assert {"<img src=x onerror=alert(1)>", "<b>id"} <= set(texts)


def test_trec_files_score_the_same_in_another_tool(cli, kb, examples):
    kb.add([Entry("id with spaces", ["Do you insure boats?"], "No.")])
    Path("q.csv").write_text("question,id\nyacht,id with spaces\nflood,c\nclaim,d\n")
    ours = json.loads(cli("evaluate", "four.kb", "q.csv", "--run", "run.txt", "--qrels", "qrels.txt", "--json").out)
    theirs = ir_measures.AP.calc_aggregate(
        ir_measures.read_trec_qrels("qrels.txt"), ir_measures.read_trec_run("run.txt")
    )
    assert ours["metrics"]["MAP"]["value"] == pytest.approx(theirs)
    assert cli("evaluate", "four.kb", "q.csv", "--run", "four.kb").code == 2


def test_two_knowledge_bases_are_compared_in_pairs(cli, examples):
    cli("import", "hybrid.kb", examples / "insurance-faq.csv")
    cli("import", "words.kb", examples / "insurance-faq.csv", "--encoder", "none")
    arguments = ("evaluate", "hybrid.kb", examples / "insurance-questions.csv", "--against")
    difference = json.loads(cli(*arguments, "words.kb", "--json").out)["against"]["P@1"]
    assert difference["first"] > difference["second"]
    assert difference["p_value"] < 0.01
    assert "1.0000" in cli(*arguments, "hybrid.kb").out


def test_the_paired_test_agrees_with_the_exact_sign_test():
    first, second = [1] * 30 + [0] * 18 + [1] * 50, [0] * 30 + [1] * 18 + [1] * 50
    assert paired_test(first, second).p_value == pytest.approx(binomtest(30, 48).pvalue, abs=0.01)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    draw = np.random.default_rng(0)
    confidence = draw.uniform(0.2, 1, 50_000)
    assert calibration_error(confidence, draw.random(50_000) < confidence) < 0.01
    assert calibration_error(confidence, draw.random(50_000) < confidence - 0.2) == pytest.approx(0.2, abs=0.01)


def test_tied_confidences_are_answered_together():
    assert error_against_coverage([0.9, 0.5, 0.9, 0.1], [True, True, False, True])[:2] == [
        (0.5, 0.5, 0.9),
        (0.75, 1 / 3, 0.5),
    ]
