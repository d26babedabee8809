"""`series` against closed forms, stored values, planted effects and pure noise."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import samplebook as sb
from samplebook.analyses.data.inputs import sample_of
from samplebook.display.markup import escape, plain
from samplebook.documents.document import expand
from samplebook.studies.compute import compute

REPORTS = Path(__file__).parents[2] / "reports"
AIRLINE = pd.read_csv(REPORTS / "data/airline.csv")
# The Nile's yearly flow at Aswan from 1871 (Cobb, 1978; R datasets).
NILE = """
1120 1160 963 1210 1160 1160 813 1230 1370 1140 995 935 1110 994 1020 960 1180 799 958 1140 1100
1210 1150 1250 1260 1220 1030 1100 774 840 874 694 940 833 701 916 692 1020 1050 969 831 726 456
824 702 1120 1100 832 764 821 768 845 864 862 698 845 744 796 1040 759 781 865 845 944 984 897 822
1010 771 676 649 846 812 742 801 1040 860 874 848 890 744 749 838 1050 918 986 797 923 975 815
1020 906 901 1170 912 746 919 718 714 740
"""


def of_file(name, study="series", **options):
    return compute(study, str(REPORTS / f"data/{name}.csv"), options)


def prose(result):
    return plain(sb.show(result, show="prose").markdown)


def noise(n, seed=1):
    return np.random.default_rng(seed).normal(size=n)


def test_the_airline_series():
    result = of_file("airline")
    assert result.trend.estimate == pytest.approx(31.886, abs=5e-4)
    assert (result.trend.per, result.period, result.course) == ("year", 12, "trend")
    assert result.trend == of_file("airline", "findings").trend
    assert result.autocorrelation == pytest.approx(0.948, abs=5e-4)  # From R's acf.
    [cycle] = result.cycles
    assert cycle.swings[1] > 4 * cycle.swings[0]
    assert "12 months, highest in July and lowest in November" in prose(result)


def test_the_order_of_the_rows_plays_no_part():
    shuffled = sb.series(AIRLINE.sample(frac=1, random_state=1))
    assert sb.to_dict(shuffled) == sb.to_dict(sb.series(AIRLINE))


def test_gaps_and_missing_values():
    holed = AIRLINE.drop(range(50, 67)).astype({"passengers": float})
    holed.loc[[0, 9, 100], "passengers"] = np.nan
    result, kept = sb.series(holed), holed.dropna()
    assert result.trend.estimate == pytest.approx(
        np.polyfit(kept.index / 12, kept.passengers, 1)[0]
    )
    assert (result.missing, result.empty_steps, result.period) == (3, 19, 12)
    assert (result.start, result.cycles[0].peak) == ("February 1949", "July")


def test_month_ends_are_months():
    result = sb.series(AIRLINE.assign(month=pd.date_range("1949-01-31", periods=144, freq="ME")))
    assert (result.period, result.cycles[0].peak, result.end) == (12, "July", "December 1960")


def test_a_sample_is_accepted_and_time_restores_its_dates():
    sample = sample_of(AIRLINE, {}, columns=1)
    assert sb.series(sample).trend == sb.series(AIRLINE).trend
    assert sb.series(sample, time=AIRLINE.month).start == "January 1949"


def test_the_nile_has_one_shift_and_no_trend():
    flow = np.array(NILE.split(), dtype=float)
    result = sb.series({"year": np.arange(1871, 1971), "flow": flow})
    [shift] = result.shifts
    assert (result.course, shift.after, result.period) == ("shifts", "1898", None)
    assert shift.estimate == pytest.approx(flow[28:].mean() - flow[:28].mean())
    assert shift.share == pytest.approx(stats.pearsonr(np.arange(100) >= 28, flow)[0] ** 2)


def test_shifts_beside_a_trend_and_a_cycle():
    t = np.arange(300)
    y = 0.05 * t + 3 * np.sin(t * np.pi / 6) + 5 * (t >= 100) - 6 * (t >= 210) + noise(300)
    result = sb.series(y)
    assert (result.course, result.period) == ("trend and shifts", 12)
    assert [shift.at for shift in result.shifts] == ["101", "211"]
    assert [shift.estimate for shift in result.shifts] == pytest.approx([5, -6], abs=0.6)


def test_subjects_have_a_jackknife_interval():
    chicks = pd.read_csv(REPORTS / "data/chicks.csv")

    def slope(rows):
        within = rows - rows.groupby("chick").transform("mean")
        return within.day @ within.weight / (within.day @ within.day)

    without = np.array([slope(chicks[chicks.chick != chick]) for chick in range(1, 51)])
    for options in ({}, {"time": "day"}, {"time": "day", "cluster": "chick"}):
        trend = of_file("chicks", column="weight", **options).trend
        assert (trend.estimate, trend.per) == (pytest.approx(slope(chicks)), "day")
        assert trend.high - trend.estimate == pytest.approx(2.01 * 7 * without.std(), rel=0.01)


def test_sites_share_a_slope_whatever_their_levels():
    years = np.concatenate([np.arange(1950, 2000), np.arange(1970, 2000)])
    site = np.repeat(["north", "south"], [50, 30])
    y = 0.1 * years + 40 * (site == "south") + 0.2 * noise(80)
    result = sb.series({"year": years, "site": site, "level": y}, column="level")
    assert result.trend.low < 0.1 < result.trend.high
    assert result.course == "trend"


def test_a_column_is_not_its_own_sites():
    years = np.repeat(np.arange(2000, 2012), 2)
    result = sb.series(
        {"year": years, "stars": [1, 2] * 6 + [2, 3] * 6}, time="year", column="stars"
    )
    assert result.trend.estimate == pytest.approx(np.polyfit(years, [1, 2] * 6 + [2, 3] * 6, 1)[0])


def test_daily_weather_has_a_yearly_cycle():
    result = of_file("seattle-weather", column="temp_max")
    assert (result.period, result.cycles[0].peak, result.shifts) == (365.25, "July", ())


def test_a_weekly_cycle_beside_a_yearly_one():
    days = pd.date_range("2030-01-01", periods=1200)
    y = (
        3 * np.cos(2 * np.pi * days.day_of_year / 365.25)
        + 2 * (days.day_of_week == 5)
        + noise(1200)
    )
    yearly, weekly = sb.series({"date": days, "sales": np.asarray(y)}).cycles
    assert (yearly.period, weekly.period, weekly.peak) == (365.25, 7, "Saturday")
    assert weekly.swing == pytest.approx(2, abs=0.3)


def test_uneven_times_in_a_short_span_give_a_trend_a_year():
    hours = np.sort(np.random.default_rng(1).uniform(0, 24 * 20, 2000))
    y = hours / 24 - 4 * np.cos(2 * np.pi * (hours - 3) / 24) + noise(2000)
    times = pd.Timestamp("2030-03-01") + pd.to_timedelta(hours, "h")
    result = sb.series({"time": times, "load": y})
    assert result.trend.per == "year"
    assert result.trend.estimate == pytest.approx(365.25 * np.polyfit(hours / 24, y, 1)[0])
    assert re.search(r"a day on average.*daily cycle of 24 hours, highest at 1[45]", prose(result))


@pytest.mark.parametrize("period", [2, 5, 9.3, 41.7])
def test_a_cycle_of_any_length(period):
    result = sb.series(2 * np.cos(2 * np.pi * np.arange(400) / period) + noise(400))
    assert [cycle.period for cycle in result.cycles] == pytest.approx([period], rel=0.01)


NULLS = {
    "white": lambda e: e,
    "autoregressive": lambda e: signal.lfilter([1], [1, -0.9], e),
    "walk": np.cumsum,
    "skewed": np.exp,
    "line": lambda e: e + np.arange(e.size) / 30,
    "curve": lambda e: e + np.exp(np.arange(e.size) / 50),
}


@pytest.mark.parametrize("name", NULLS)
def test_noise_has_no_cycle_and_no_shift(name):
    results = [sb.series(NULLS[name](noise(150, seed))) for seed in range(80)]
    assert sum(bool(result.cycles) for result in results) <= 3
    assert sum(bool(result.shifts) for result in results) <= 3


def test_a_long_series_has_an_exact_shift_and_small_figures(tmp_path):
    t = np.arange(200_000)
    result = sb.series(np.sin(2 * np.pi * t / 50) + 8 * (t >= 61_234) + noise(t.size))
    assert (result.period, [shift.after for shift in result.shifts]) == (50, ["61234"])
    assert len(sb.show(result).markdown) < 300_000


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([5.0], "stays at 5"),
        ([0.1] * 40, "stays at 0.1"),
        ([1.0, 2, 4], "too few times"),
        (list(range(0, 90, 3)), "rises by 3 a row"),
        ([0] * 30 + [1] * 30, "shifts up by 1 after row 30"),
        ([1, 5] * 20, "cycle of about 2 rows"),
        ([0] * 99 + [1], "no clear trend"),
        (noise(60) * 1e60, "no clear trend"),
        (noise(60) * 1e-60, "no clear trend"),
        (noise(400).cumsum(), "wanders"),
    ],
)
def test_awkward_series(values, said):
    result = sb.series(values)
    assert said in prose(result)
    assert not re.search(r"\b(nan|None)\b", re.sub(r"\(data:.*?\)", "", sb.show(result).markdown))
    copy = pickle.loads(pickle.dumps(result))
    assert json.loads(json.dumps(sb.to_dict(copy), allow_nan=False))["n"] == len(values)


def test_labels_stay_text():
    label = "*a* $x$ <b>"
    data = {f"{label}t": np.arange(60), label: 9 * (np.arange(60) > 29) + noise(60)}
    markdown = sb.show(sb.series(data, time=f"{label}t")).markdown
    assert f"series of *{escape(label)}*" in markdown
    assert label not in markdown


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"date": ["01/02/2030", "02/01/2030"], "y": [1, 2]}, {}, "day first or month first"),
        ({"when": list("abc"), "y": [1, 2, 4]}, {"time": "when"}, "neither dates nor numbers"),
        ({"patient": [1, 2, 3] * 9, "y": noise(27)}, {}, "no column says when"),
        ({"y": list("abab")}, {}, "holds text"),
        ([1, 2, 4], {"time": [1, 2]}, "time has 2 values"),
        ([1, 2, 4], {"independent": True}, "Leave out independent"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(sb.InputError, match=message):
        sb.series(data, **options)


def test_the_worked_report_follows_its_data(tmp_path):
    path = REPORTS / "airline-passengers.qmd"
    pd.DataFrame({"month": AIRLINE.month, "passengers": 99 + noise(144)}).to_csv(
        tmp_path / "flat.csv", index=False
    )
    own, flat = (
        plain(expand(path.read_text(encoding="utf-8"), path, params, "files").markdown)
        for params in ({}, {"data": str(tmp_path / "flat.csv")})
    )
    for said in ("31.9 thousand a year", "12 months", "gives the mean no interval"):
        assert said in own
        assert said not in flat
