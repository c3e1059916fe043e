from copy import copy
from dataclasses import replace

import pytest
from starlette.testclient import TestClient

from answerpick import KnowledgeBase
from answerpick.server.app import create_app
from answerpick.server.service import Service
from answerpick.server.settings import Settings


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """A real worker takes a while to start, so a module's tests share one."""
    path = tmp_path_factory.mktemp("served") / "support.kb"
    KnowledgeBase.open(path).close()
    with Service(Settings(str(path))) as service:
        yield service


@pytest.fixture
def service(started, four):
    """With just the four entries, and nothing logged."""
    started.kb.remove([entry.id for entry in started.kb.entries()])
    started.kb.add(four)
    started.log.erase()
    started.examples.erase()
    return started


@pytest.fixture(scope="module")
def apps():
    return {}


@pytest.fixture
def connect(service, apps):
    """Makes a client of the server as it would be with these settings. No socket is opened."""

    def connect(key=None, *, at="http://127.0.0.1:8000", **settings):
        if (name := repr(settings)) not in apps:
            changed = copy(service)
            changed.settings = replace(service.settings, **settings)
            apps[name] = create_app(changed)
        return TestClient(apps[name], base_url=at, headers={"authorization": f"Bearer {key}"} if key else {})

    return connect


@pytest.fixture
def asker(connect):
    return connect()


@pytest.fixture
def editor(connect, service):
    return connect(service.keys.editor)
