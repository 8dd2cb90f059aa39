import pytest

from shortlist.tables import read_table


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save text or bytes under a short relative name, and read it."""
    monkeypatch.chdir(tmp_path)

    def save_and_read(content, name="log.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(name)

    return save_and_read
