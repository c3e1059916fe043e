import pytest

from answerpick.errors import InputError
from answerpick.formats import read_entries
from answerpick.formats.pairs import read_pairs
from answerpick.formats.threads import read_threads
from answerpick.posts import Comment, Pair, Thread
from answerpick.records import Entry, Skipped

ANSWER = "Yes:\n\n- fire & theft"


def test_a_dump_gives_accepted_answers_with_duplicates_as_phrasings(posts):
    reading = read_entries(posts / "dump")
    assert reading.entries == [Entry("1", ["Is my café covered?", "Are shops insured?"], ANSWER)]
    assert (reading.merged, reading.skipped) == (1, [Skipped("post 5", "no accepted answer")])
    assert reading.notes == [
        "Not carried over: the text below questions' titles (1); answers that were not accepted (1)."
    ]


def test_only_duplicate_links_between_known_posts_are_pairs(posts):
    assert read_pairs(posts / "dump") == [Pair("Are shops insured?", "Is my café covered?", True)]


def test_a_questions_answers_are_its_comments(posts):
    comments = [Comment("Who knows?", "2", "guest"), Comment(ANSWER, "3", "8", accepted=True)]
    assert read_threads(posts / "dump/Posts.xml") == [
        Thread("1", "Is my café covered?", "It is small.", "7", comments),
        Thread("4", "Are shops insured?"),
        Thread("5", "And boats?"),
    ]


def test_a_dump_may_be_gzipped_and_named_in_any_case(posts, saved, tmp_path):
    for file in (posts / "dump").iterdir():
        saved(file.read_bytes(), f"{file.name.lower()}.gz")
    assert read_entries(tmp_path) == read_entries(posts / "dump")


def test_missing_or_broken_links_are_named(posts, saved):
    path = saved((posts / "dump/Posts.xml").read_bytes(), "Posts.xml")
    with pytest.raises(InputError, match=r"no duplicates are marked\. Put the dump's PostLinks\.xml beside"):
        read_pairs(path)
    saved("<postlinks><row", "PostLinks.xml")
    with pytest.raises(InputError, match=r"PostLinks\.xml: this is not whole"):
        read_pairs(path)


@pytest.mark.parametrize("read", [read_entries, read_threads])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<posts><row Id="1" PostTypeId="1" Title="Why?"/>', "this is not whole, well-formed XML"),
        ('<!DOCTYPE posts [<!ENTITY e "x">]><posts><row Id="&e;"/></posts>', "this XML declares entities"),
        ('<posts>\n<row Id="1"/></posts>', "line 2 has no Id or PostTypeId"),
        ("<posts><post/></posts>", "this XML has no <row>"),
    ],
    ids=["cut", "entity", "no type", "no rows"],
)
def test_a_dump_that_cannot_be_trusted_is_refused(saved, read, text, message):
    with pytest.raises(InputError, match=f"Posts.xml: {message}"):
        read(saved(text, "Posts.xml"))
