import pytest

from answerpick import InputError, KnowledgeBase
from answerpick.store.location import locate

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("given", "shown", "url"),
    [
        ("postgres://me:pw@db:5433/kb", "postgresql://me@db:5433/kb", "postgres://me:pw@db:5433/kb"),
        (
            "postgresql:///kb?password=pw&schema=faq&host=/run",
            "postgresql:///kb?schema=faq&host=/run",
            "postgresql:///kb?password=pw&host=/run",
        ),
        ("postgresql://me@[::1],b:1?sslpassword=pw", "postgresql://me@[::1],b:1", None),
    ],
)
def test_an_address_is_shown_without_its_password(given, shown, url):
    address = locate(given)
    assert (str(address), address.url) == (shown, url or given)
    assert "pw" not in repr(address)


@pytest.mark.parametrize(
    "given",
    [
        f"postgresql://me:a@{SECRET}@localhost/kb",
        f"postgresql://me:a/{SECRET}@localhost/kb",
        f"postgresql://me:{SECRET}%zz@localhost/kb",
        f"postgresql://me:{SECRET}/kb",
        f"postgresql://localhost/kb?password=a&{SECRET}",
        f"postgresql://localhost:5432?password=a@{SECRET}",
        f"postgresql+psycopg://me:{SECRET}@localhost/kb",
        f"postgresql:/me:{SECRET}@localhost/kb",
        f"host=localhost password={SECRET}",
    ],
)
def test_a_malformed_address_is_refused_and_not_quoted(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="percent-encoded") as refused:
        KnowledgeBase.open(given)
    assert SECRET not in str(refused.value)
    assert refused.value.__context__ is None or refused.value.__suppress_context__
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments", [["import", "a.kb", "{}"], ["info", "a.kb", "{}"], ["{}"], ["export", "four.kb", "{}"]]
)
def test_an_address_in_the_wrong_place_is_quoted_without_its_password(cli, kb, arguments):
    code, out, err = cli(*(each.format(f"postgresql://me:{SECRET}@localhost/kb") for each in arguments))
    assert (code, "me:***@" in err, SECRET in out + err) == (2, True, False)
