"""What a report keeps, or leaves unloaded, so that it starts quickly."""

import subprocess
import sys

import jinja2
import pytest

from samplebook import conda
from samplebook.display.compiled import CompiledTemplates
from samplebook.files import TEMPLATES


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(conda, "cache", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def rendered(source):
    """As a new process would render it, and whether it had to be compiled."""
    environment = jinja2.Environment(
        loader=jinja2.DictLoader({"a": source}), bytecode_cache=CompiledTemplates()
    )
    compiled, compile_source = [], environment.compile
    environment.compile = lambda *arguments: compiled.append(1) or compile_source(*arguments)
    return environment.get_template("a").render(), bool(compiled)


def test_a_template_is_compiled_again_only_when_it_or_jinja_changes(cache, monkeypatch):
    assert rendered("{{ 1 + 1 }}") == ("2", True)
    assert rendered("{{ 1 + 1 }}") == ("2", False)
    assert rendered("{{ 1 + 2 }}") == ("3", True)
    monkeypatch.setattr(jinja2, "__version__", "99")
    assert rendered("{{ 1 + 2 }}") == ("3", True)


def test_a_damaged_or_unwritable_cache_is_done_without(cache):
    rendered("one")
    [kept] = (cache / "templates").iterdir()
    kept.write_bytes(kept.read_bytes()[:20])
    assert rendered("one") == ("one", True)
    kept.unlink()
    kept.parent.rmdir()
    kept.parent.write_text("A file stands where the folder would.")
    assert rendered("one") == ("one", True)


def test_the_standard_report_does_not_load_scipys_distributions(tmp_path):
    (tmp_path / "x.csv").write_text("x\n" + "\n".join(str(at * 37 % 101) for at in range(60)))
    script = (
        "import sys, pathlib; from samplebook.documents.document import expand;"
        "source = pathlib.Path(sys.argv[1]).read_text('utf-8');"
        "expand(source, pathlib.Path.cwd() / 'x.qmd', {'data': 'x.csv', 'column': 'x'}, 'x');"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, TEMPLATES / "starters" / "standard.qmd"]
    loaded = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert "matplotlib.lines" in loaded
    assert "scipy.stats" not in loaded
