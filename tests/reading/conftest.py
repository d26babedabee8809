import pytest

from samplebook.reading import read


@pytest.fixture
def opened(tmp_path):
    """Reads text or bytes as a file, with an optional note beside it."""

    def write_and_read(content, name="data.csv", note=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if note is not None:
            path.with_suffix(".yml").write_text(note, encoding="utf-8")
        return read(path, **options)

    return write_and_read
