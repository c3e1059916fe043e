"""A Stack Exchange dump: `Posts.xml`, and `PostLinks.xml` beside it for duplicates. Both are streamed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files, objects, xmlfile
from answerpick.formats.markup import html_text
from answerpick.formats.rows import Collector
from answerpick.posts import Comment, Pair, Thread
from answerpick.records import Reading

_QUESTION, _ANSWER, _DUPLICATE = "1", "2", "3"


def holds_dump(path: Path) -> bool:
    """Whether `path` is a `Posts.xml`, or a folder with one."""
    return _named(path, "posts") is not None if path.is_dir() else _is_named(path, "posts")


def sources(path: Path) -> list[Path]:
    """The posts, and then the links if there are any."""
    posts = (_named(path, "posts") if path.is_dir() else None) or path
    return [posts, *filter(None, [_named(posts.parent, "postlinks")])]


def read_entries(path: Path) -> Reading:
    """Each question that has an accepted answer. The titles of its unanswered duplicates are further phrasings."""
    collector, questions, answers = Collector(), {}, {}
    for row in _posts(path, _QUESTION):
        questions[row["Id"]] = row.get("Title", ""), row.get("AcceptedAnswerId")
        collector.lose("the text below questions' titles", bool(row.get("Body")))
    accepted = {answer for _, answer in questions.values()}
    for row in _posts(path, _ANSWER):
        if row["Id"] in accepted:
            answers[row["Id"]] = _body(row)
        else:
            collector.lose("answers that were not accepted")
    answered = {id: answers[answer] for id, (_, answer) in questions.items() if answer and answers.get(answer)}
    original = {copy: id for copy, id in _links(path) if id in answered and copy not in answered}
    for id in sorted(questions, key=original.__contains__):
        if id in answered or id in original:
            collector.add(f"post {id}", original.get(id, id), [questions[id][0]], answered.get(id, ""), {})
        else:
            collector.skip(f"post {id}", "no accepted answer")
    return collector.reading()


def read_pairs(path: Path) -> list[Pair]:
    """The titles of each question that was closed as a duplicate, and of its original."""
    links = _links(path)
    if not links:
        raise InputError("no duplicates are marked. Put the dump's PostLinks.xml beside Posts.xml.")
    wanted = {id for link in links for id in link}
    titles = {row["Id"]: row.get("Title", "") for row in _posts(path, _QUESTION) if row["Id"] in wanted}
    return [Pair(titles[copy], titles[id], True) for copy, id in links if copy in titles and id in titles]


def read_threads(path: Path) -> list[Thread]:
    """Each question, with its answers as the comments."""
    threads, accepted = [], set()
    for row in _posts(path, _QUESTION):
        body = _body(row)
        with objects.at(f"post {row['Id']}"):
            threads.append(Thread(row["Id"], row.get("Title", ""), body, _author(row)))
        accepted.add(row.get("AcceptedAnswerId"))
    comments = defaultdict(list)
    for row in _posts(path, _ANSWER):
        body = _body(row)
        with objects.at(f"post {row['Id']}"):
            comments[row.get("ParentId")].append(Comment(body, row["Id"], _author(row), accepted=row["Id"] in accepted))
    return [replace(thread, comments=comments[thread.id]) for thread in threads]


def _posts(path: Path, kind: str) -> Iterator[Mapping[str, str]]:
    row = None
    for row in xmlfile.elements(sources(path)[0], "row"):
        if not row.get("Id") or not row.get("PostTypeId"):
            raise InputError(f"line {row.sourceline} has no Id or PostTypeId. Use the dump's own Posts.xml.")
        if row.get("PostTypeId") == kind:
            yield row.attrib
    if row is None:
        raise InputError("this XML has no <row> of a post. Use the dump's own Posts.xml.")


def _links(path: Path) -> list[tuple[str, str]]:
    """The id of each duplicate and of its original, once."""
    links = []
    for file in sources(path)[1:]:
        with files.named_in_errors(Path(file.name)):
            marked = (row for row in xmlfile.elements(file, "row") if row.get("LinkTypeId") == _DUPLICATE)
            links += [(row.get("PostId"), row.get("RelatedPostId")) for row in marked]
    return list(dict.fromkeys(links))


def _body(row: Mapping[str, str]) -> str:
    with objects.at(f"post {row['Id']}"):
        return html_text(row.get("Body", ""))


def _author(row: Mapping[str, str]) -> str:
    return row.get("OwnerUserId") or row.get("OwnerDisplayName", "")


def _is_named(path: Path, stem: str) -> bool:
    return path.name.lower().removesuffix(".gz") == f"{stem}.xml"


def _named(folder: Path, stem: str) -> Path | None:
    return next((file for file in sorted(folder.iterdir()) if _is_named(file, stem)), None)
