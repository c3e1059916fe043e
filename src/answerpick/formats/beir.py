"""A BEIR folder (Thakur et al. 2021): `corpus.jsonl`, `queries.jsonl`, and judgements under `qrels/`."""

from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files, objects, sheets, table
from answerpick.formats.rows import as_text
from answerpick.records import Columns, Example

_JUDGEMENT = Columns(["query-id"], "score", "corpus-id")


def corpus_in(folder: Path) -> Path | None:
    """The file of a BEIR folder's entries, which the JSON reader reads. None for any other path."""
    return _file(folder, "corpus")


def holds_judgements(path: Path) -> bool:
    return path.absolute().parent.name == "qrels" and files.suffix(path) == ".tsv"


def read_examples(path: Path) -> list[Example]:
    """Each query with the documents that score above 0. One with none is left out: nobody judged it unanswerable."""
    judged = table.read_columns(sheets.read_sheets(path, _JUDGEMENT), _JUDGEMENT)
    queries = _file(path.absolute().parent.parent, "queries")
    if queries is None:
        raise InputError('BEIR needs its "queries.jsonl" beside the qrels folder. Copy it there.')
    with files.named_in_errors(Path(queries.name)):
        texts = dict(objects.read(queries, lambda query: (as_text(query.get("_id")), as_text(query.get("text")))))
    right: dict[str, list[str]] = {}
    for place, query, score, document in judged:
        if not texts.get(query, "").strip():
            raise InputError(f'{place} is for query "{query}", which {queries.name} lacks. Use this set\'s own.')
        try:
            if float(score) > 0:
                right.setdefault(query, []).append(document)
        except ValueError:
            raise InputError(f'{place} has the score "{score[:40]}". Make it a number.') from None
    return [Example(texts[query], ids) for query, ids in right.items()]


def _file(folder: Path, stem: str) -> Path | None:
    return next((file for name in (f"{stem}.jsonl", f"{stem}.jsonl.gz") if (file := folder / name).is_file()), None)
