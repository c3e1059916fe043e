import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    *sorted(ROOT.glob("README*.md")),
    *(ROOT / f"docs/{name}.md" for name in ("answers", "learning", "duplicates", "replies", "threads")),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, cli):
    Path("examples").symlink_to(ROOT / "examples")
    text = page.read_text(encoding="utf-8")
    commands = re.findall(
        r"^(?:\$ )?answerpick ([a-z]+ .*)$", "".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.S)), re.M
    )
    programs = re.findall(r"```python\n(.*?)```", text, re.S)
    assert commands or programs
    for command in commands:
        assert cli(*shlex.split(command)).code == 0
    for program in programs:
        exec(program, {})


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w/.-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
