from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick import formats
from answerpick.cli import options
from answerpick.cli.output import Bars, note, say, say_json
from answerpick.errors import InputError, ModelError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.knowledge.edits import Report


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
    as_json: options.Json = False,
) -> None:
    """Create or update a knowledge base from files."""
    if formats.is_readable(path):
        raise InputError(
            f"{path} is named like a file of entries. The knowledge base comes first: import faq.kb {path}"
        )
    is_new = not path.exists()
    columns = options.columns(question_column, answer_column, id_column)
    with Bars() as bars, KnowledgeBase.open(path, progress=bars) as kb:
        try:
            reports = kb.import_files(
                files, encoder=encoder, columns=columns, id_prefix=id_prefix, replaces=replaces or (), sync=sync
            )
        except (InputError, ModelError):
            if is_new and not kb.info().changes:
                kb.close()
                path.unlink()
            raise
    for report in reports:
        if as_json:
            say_json(asdict(report))
        else:
            _show(report)
        for text in report.notes:
            note(text)


def _show(report: Report) -> None:
    counts = {
        "added": len(report.added),
        "updated": len(report.updated),
        "unchanged": len(report.unchanged),
        "removed": len(report.removed),
        "merged as phrasings": report.merged,
        "skipped": len(report.skipped),
    }
    say(f"{Path(report.source).name}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count))
    for row in report.skipped:
        say(f"  skipped {row.place}: {row.reason}")
