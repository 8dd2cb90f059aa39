import os

import pytest

from tests.storage.cluster import Cluster, programs


@pytest.fixture(scope="session")
def cluster():
    if programs() is None:
        stop = pytest.fail if os.environ.get("SHORTLIST_REQUIRE_POSTGRES") else pytest.skip
        stop("PostgreSQL's server is not installed: on Debian, apt-get install postgresql")
    with Cluster(fsync=False) as running:  # No test cuts the power.
        yield running


@pytest.fixture
def path(tmp_path):
    return tmp_path / "studies.db"


def new_store(request):
    if request.param == "postgresql":
        return request.getfixturevalue("cluster").new_store()
    return request.getfixturevalue("path") if request.param == "sqlite" else None


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return new_store(request)


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def storage(request):
    return new_store(request)
