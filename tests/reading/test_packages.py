"""The files of SPSS, Stata, SAS and R, and compressed files."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from math import nan

import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_array_equal

from samplebook.analyses.errors import InputError
from samplebook.reading import limits, read

FRAME = pd.DataFrame({"arm": [2, 1, 2], "score": [1, 8, 5], "x": [1.5, nan, 0.1]})
LABELS = {"arm": {1: "drug", 2: "placebo"}, "score": {1: "worst", 5: "best"}}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, write):
    write(FRAME, tmp_path / "data", variable_value_labels=LABELS)
    table = read(tmp_path / "data")
    assert table.labels("arm").levels == ("placebo", "drug")
    assert table.numeric_columns() == ["score", "x"]
    assert_array_equal(table.numbers("score").values, [1, 8, 5])
    assert_array_equal(table.numbers("x").values, [1.5, nan, 0.1])


@pytest.mark.parametrize("compress", [False, True])
def test_declared_missing_values(tmp_path, compress):
    pyreadstat.write_sav(FRAME, tmp_path / "data", missing_ranges={"score": [8]}, compress=compress)
    assert_array_equal(read(tmp_path / "data").numbers("score").values, [1, nan, 5])


def test_stata_floats_keep_their_digits(tmp_path):
    FRAME.astype({"x": "float32"}).to_stata(tmp_path / "data", write_index=False)
    assert_array_equal(read(tmp_path / "data").numbers("x").values, [1.5, nan, 0.1])


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(FRAME, tmp_path / "data")
    assert_array_equal(read(tmp_path / "data").numbers("x").values, [1.5, nan, 0.1])


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_r_data_frame(tmp_path, compression):
    frame = FRAME.assign(arm=pd.Categorical(["b", "b", "a"]), site=pd.array(["u", None, "v"]))
    rdata.write_rds(tmp_path / "data", frame, compression=compression)
    table = read(tmp_path / "data")
    assert table.labels("arm").levels == ("b", "a")
    assert_array_equal(table.labels("site").codes, [0, -1, 1])
    assert_array_equal(table.numbers("x").values, [1.5, nan, 0.1])


def test_r_workspace_with_several_tables(tmp_path):
    rdata.write_rda(tmp_path / "data", {"one": FRAME, "two": FRAME * 2})
    with pytest.raises(InputError, match="--sheet: one, two"):
        read(tmp_path / "data")
    assert_array_equal(read(tmp_path / "data", sheet="two").numbers("score").values, [2, 16, 10])


def test_r_needs_its_extra(opened, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(InputError, match=r"pip install '\.\[r\]'"):
        opened(b"RDX3\nX\n")


def zipped(content, names=("folder/data.csv",)):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/folder/._data.csv", "hidden")
        for name in names:
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_file_and_its_limit(opened, monkeypatch, pack):
    content = pack(b"g,x\n" + b"a,1.5\nb,2\n" * 500)
    assert_array_equal(opened(content).numbers("x").values, [1.5, 2] * 500)
    monkeypatch.setattr(limits, "STREAM_BYTES", 4000)
    with pytest.raises(InputError, match="limit of 4,000 bytes unpacked"):
        opened(content)


def test_a_zip_of_several_files_is_refused(opened):
    with pytest.raises(InputError, match="holds 2 files"):
        opened(zipped("x\n1\n", ["a.csv", "b.csv"]))
