"""Only what we wrote, and nobody has edited, is ever replaced or removed."""

import os
import signal
from pathlib import Path

import pytest

from samplebook.analyses.errors import InputError
from samplebook.publishing.ledger import NAME, Bundle, Entry, Ledger, digest


def commit(folder, **files):
    bundle = Bundle({name.replace("_", "/"): content for name, content in files.items()})
    Ledger.read(folder).commit(folder, {"report": bundle})


@pytest.mark.parametrize("edited", ["a", "new"])
def test_a_users_file_stops_the_whole_change(tmp_path, contents, edited):
    commit(tmp_path, a=b"1", b=b"1")
    (tmp_path / edited).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f": {edited}\\."):
        commit(tmp_path, b=b"2", a=b"2", new=b"2")
    assert contents(tmp_path) == before


def test_old_files_go_unless_edited(tmp_path):
    commit(tmp_path, old_a=b"1", edited=b"1")
    (tmp_path / "edited").write_bytes(b"mine")
    commit(tmp_path, new=b"2")
    assert sorted(path.name for path in tmp_path.iterdir()) == [NAME, "edited", "new"]


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "outside").write_bytes(b"1")
    ledger = Ledger({"report": Entry({"../outside": digest(b"1")}, None, "")})
    ledger.commit(tmp_path / "site", {"report": None})
    assert (tmp_path / "outside").exists()


def test_a_failed_write_changes_nothing(tmp_path, contents):
    commit(tmp_path, a=b"1")
    before = contents(tmp_path)
    with pytest.raises(IsADirectoryError):
        commit(tmp_path, a=b"2", b=tmp_path, c=b"2")
    assert contents(tmp_path) == before


def interrupt_at(monkeypatch, name, interruption):
    replace = Path.replace

    def interrupted(path, target):
        if target.name == name:
            interruption()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)


def test_ctrl_c_waits_for_the_renames(tmp_path, monkeypatch):
    commit(tmp_path, a=b"1", b=b"1")
    interrupt_at(monkeypatch, "b", lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        commit(tmp_path, a=b"2", b=b"2")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"2"


def test_the_files_of_a_killed_run_are_still_ours(tmp_path, monkeypatch):
    commit(tmp_path, a=b"1", b=b"1")
    interrupt_at(monkeypatch, "b", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        commit(tmp_path, a=b"2", b=b"2")
    monkeypatch.undo()
    commit(tmp_path, a=b"3", b=b"3")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"3"
