import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import Bars, note, say, say_json
from answerpick.errors import InputError, ModelError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.knowledge.edits import Report, listed
from answerpick.records import Skipped
from answerpick.store.location import locate
from answerpick.store.opening import holds_nothing


def run(
    path: options.Kb,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Files of entries.")],
    encoder: options.EncoderName = None,
    question_column: options.QuestionColumns = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    id_prefix: Annotated[str, Option(metavar="TEXT", help="Put this before each id in the files.")] = "",
    replaces: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="Take over the entries of this earlier file, or of 'editor'.")
    ] = None,
    sync: Annotated[bool, Option("--sync", help="Also remove a file's entries that it no longer has.")] = False,
    no_header: Annotated[
        bool,
        Option("--no-header", help="Tables have no header: a question, then its answer, or name columns by number."),
    ] = False,
    include_restricted: Annotated[
        bool, Option("--include-restricted", help="Give every asker the entries that have an access list.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would become of the rows, and write nothing.")] = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Encode on this Ray cluster: HOST:PORT or auto.")] = None,
    as_json: options.Json = False,
) -> None:
    """Create or update a knowledge base from files."""
    if options.names_entries(path):
        raise InputError(
            f"{path} is named like a file of entries. The knowledge base comes first: import faq.kb {path}"
        )
    location = locate(path)
    is_new = holds_nothing(location)
    columns = replace(options.columns(question_column, answer_column, id_column), header=not no_header)
    target = ":memory:" if dry_run and is_new else path
    with Bars() as bars, KnowledgeBase.open(target, create=is_new or not dry_run, progress=bars) as kb:
        try:
            reports = kb.import_files(
                files,
                encoder=encoder,
                columns=columns,
                id_prefix=id_prefix,
                replaces=replaces or (),
                sync=sync,
                include_restricted=include_restricted,
                dry_run=dry_run,
                ray=ray,
            )
        except (InputError, ModelError):
            if is_new and isinstance(location, Path) and not dry_run and not kb.info().changes:
                kb.close()
                location.unlink()
            raise
    for report in reports:
        if as_json:
            say_json(asdict(report))
        else:
            _show(report)
        for text in report.notes:
            note(text)
    if dry_run:
        note("This was a dry run. Nothing was written.")


def _show(report: Report) -> None:
    counts = {
        "added": len(report.added),
        "updated": len(report.updated),
        "unchanged": len(report.unchanged),
        "removed": len(report.removed),
        "merged as phrasings": report.merged,
        "skipped": len(report.skipped),
    }
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    say(f"{Path(report.source).name}: {summary or 'no entries of its own'}")
    for what, ids in (("updated", report.updated), ("removed", report.removed)):
        if ids:
            say(f"  {what} {listed(ids)}")
    for places, reason in _runs(report.skipped):
        say(f"  skipped {places}: {reason}")


def _runs(skipped: Sequence[Skipped]) -> Iterator[tuple[str, str]]:
    """Rows that follow one another and share a reason are named together: a spreadsheet may end in a million blanks."""

    def run_of(item: tuple[int, Skipped]) -> object:
        position, row = item
        found = re.fullmatch(r"(\w+) (\d+)(.*)", row.place)
        return (found[1], int(found[2]) - position, found[3], row.reason) if found else position

    for _, run in groupby(enumerate(skipped), run_of):
        rows = [row for _, row in run]
        if len(rows) < 4:
            yield from ((row.place, row.reason) for row in rows)
        else:
            unit, first = rows[0].place.split()[:2]
            yield f"{unit}s {first} to {rows[-1].place.partition(' ')[2]}", rows[0].reason
