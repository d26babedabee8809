"""Whatever the data, every study gives strict JSON and a section, or a clear refusal."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import samplebook as sb
from samplebook.documents.document import expand

STANDARD = (Path(sb.__file__).parent / "templates/starters/standard.qmd").read_text()
rng = np.random.default_rng(1)
AWKWARD = {
    "one": [5.0],
    "two": [1.0, 2],
    "three": [-1.0, 0, 7],
    "constant": [0.1] * 7,
    "zeros": [0.0] * 30,
    "nearly constant": [0.3, 0.1 + 0.2] * 6,
    "binary": rng.integers(2, size=40),
    "rare": [0] * 99 + [1],
    "dice": rng.integers(1, 7, 500),
    "seven zeros": [0] * 7 + [8],
    "outlier": [1, 2, 3, 4, 5, 6, 7, 1e12],
    "tiny": rng.exponential(size=60) * 1e-60,
    "vast": rng.normal(size=60) * 1e60,
    "offset": 1e12 + rng.normal(size=60).round(1),
    "cauchy": rng.standard_cauchy(3000),
    "walk": rng.normal(size=400).cumsum(),
    "spike": rng.permutation([*[0] * 150, *rng.exponential(size=50)]),
    "two spikes": rng.permutation([*[0] * 100, *[9] * 100, *rng.normal(size=30)]),
}


def standard(tmp_path, values, **params):
    (tmp_path / "x.csv").write_text("height\n" + "".join(f"{float(v)!r}\n" for v in values))
    return expand(STANDARD, tmp_path / "x.qmd", {"data": "x.csv", **params}, "x_files")


def is_clean(markdown):
    words = re.sub(r"\(data:[^)]*\)", "", markdown)
    return not re.search(r"\b(nan|inf)\b|[a-z,|] None\b|(is|of|to) —", words)


@pytest.mark.parametrize("name", AWKWARD)
def test_the_standard_report_adapts(tmp_path, name):
    report = standard(tmp_path, AWKWARD[name])
    assert is_clean(report.markdown), report.markdown
    assert "height" in report.finding
    assert max(map(len, report.files.values())) < 300_000


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("one", "only one value", "confidence interval of"),
        ("constant", "no density to estimate", "clear peak"),
        ("dice", "The commonest value", "fullest bin"),
        ("outlier", "without 1 outlying value", "chosen because it allows for skewness"),
        ("cauchy", "The median of the 3,000 values", "The mean of the 3,000 values"),
        ("cauchy", "very far from the rest", "is skewed"),
        ("walk", "no level", "chosen because it allows for skewness"),
        ("spike", "makes up 75%", "has two peaks"),
    ],
)
def test_its_sentences_follow_the_data(tmp_path, name, true, false):
    show = ["prose", "figure"] if name == "outlier" else "prose"
    text = " ".join(standard(tmp_path, AWKWARD[name], show=show).markdown.split())
    assert true in text
    assert false not in text


def requests(x):
    other = np.resize([3.0, 1, 4, 1, 5, 9, 2], len(x))
    groups = np.arange(len(x)) % 2
    few = {"resamples": 200}
    many = ["sd", "mode", "max", "skewness", "iqr", "trimmed_mean(0.4)", "1/mean"]
    yield sb.bootstrap, {"data": x, "statistics": many, **few}
    yield (
        sb.mse,
        {"data": x, "statistics": ["kurtosis", "min"], "replicates": True, "resamples": 20},
    )
    for scheme in ("balanced", "bayesian", "smoothed", "parametric", "block"):
        yield sb.bootstrap, {"data": x, "scheme": scheme, "statistics": ["mean", "median"], **few}
    yield sb.bootstrap, {"data": x, "cluster": groups, "statistics": ["variance", "median"], **few}
    yield sb.bootstrap, {"data": [other, x], "statistics": ["correlation", "ratio"], **few}
    yield sb.resamples, {"data": x}
    yield sb.density, {"data": x, "kernel": "box", "bandwidth": "cross-validation", "at": [0, 1]}
    yield sb.ecdf, {"data": x, "by": groups}
    yield sb.compare, {"data": x, "by": groups, **few}
    yield sb.compare, {"data": [x, other], "statistic": "sd", **few}
    yield sb.regression, {"y": x, "x": other, **few}
    world = {"data": x, "population": "data", "trials": 20}
    yield sb.estimators, {"n": 3, "statistics": ["mean", "median"], "target": "mean", **world}
    yield sb.coverage, {"n": 9, **world, **few}
    yield sb.clt, {"n": [1, 4], **world}
    yield sb.order, {"n": 3, **world}
    yield sb.ecdf_convergence, {"n": 5, "m": 2, **world}


# For each sample, the only requests that have no answer, with words from each refusal.
REFUSALS = {
    "one": [
        ("bootstrap", "The normal family cannot give these data"),  # Its fitted sd would be 0.
        ("compare", "needs two groups, but has 1"),  # One row cannot be in both.
        ("regression", "needs more than 2 rows"),  # One point fixes no line.
    ],
    "two": [("regression", "needs more than 2 rows")],  # The line leaves no residual.
    "zeros": [("bootstrap", "The normal family cannot give these data")],  # As for one value.
    "rare": [],
    "outlier": [],
    "vast": [],
    "walk": [],
}


@pytest.mark.parametrize("name", REFUSALS)
def test_every_study_copes(name):
    refused = []
    for study, options in requests(AWKWARD[name]):
        try:
            result = study(**options)
        except sb.InputError as error:
            refused.append((study.__name__, str(error)))
            continue
        json.dumps(sb.to_dict(result), allow_nan=False)
        assert is_clean(markdown := result._repr_markdown_()), markdown
    assert [study for study, _ in refused] == [study for study, _ in REFUSALS[name]], refused
    for (_, message), (_, words) in zip(refused, REFUSALS[name], strict=True):
        assert words in message
