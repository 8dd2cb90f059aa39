import pytest

from benchmarks.peers.environment import FOLDER_VARIABLE, Peer, PeerError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "peers"))

    def run(code, **arguments):
        script = tmp_path / "script.py"
        script.write_text(code)
        return Peer("bare", ()).run(script, **arguments)

    return run


def test_a_script_gets_its_arguments_and_the_environment_is_made_once(run, tmp_path, capsys):
    for _ in range(2):
        assert run("print('a notice'); print(input())", means=[0.5]) == {"means": [0.5]}
    assert capsys.readouterr().err.count(f"Installing bare in {tmp_path.resolve() / 'peers'}") == 1


def test_a_peer_cannot_see_our_packages(run):
    with pytest.raises(PeerError, match="No module named 'shortlist'"):
        run("import shortlist")


def test_a_script_that_prints_no_json_is_named(run):
    with pytest.raises(PeerError, match=r"script\.py did not end with a line of JSON"):
        run("print('done')")
