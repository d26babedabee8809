"""With a very large data file, Quarto starts only when Python has finished."""

from samplebook.authoring.drafting import Wanted
from samplebook.authoring.report import report
from samplebook.publishing import stage


def test_a_late_quarto_writes_the_same_report(tmp_path, monkeypatch, contents):
    data = tmp_path / "waits.csv"
    data.write_text("wait\n" + "\n".join(str(k * k % 37 / 4) for k in range(40)))
    running, supply = [], stage.Stage.supply

    def noting(self, *arguments):
        running.append(self.process is not None)
        supply(self, *arguments)

    def written(name):
        options = {"params": {}, "fields": {}, "formats": ["html", "typst"]}
        assert not report([str(data)], tmp_path / name, wanted=Wanted(), **options).errors
        return contents(tmp_path / name / "reports")

    monkeypatch.setattr(stage.Stage, "supply", noting)
    early = written("early")
    monkeypatch.setattr(stage, "_LARGEST_AWAITED", 50)
    assert written("late") == early
    assert {"waits.html", "waits.pdf"} <= early.keys()
    assert running == [True, True, False, False]
