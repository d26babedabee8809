"""Measures how often `series` and `change` find what is there, and what is not.

    python benchmarks/changes.py [--samples 300] [--write] [TABLE ...]

The tables are series, slopes and change. No option says what the rows are. --write replaces the
tables in docs/time.md.
"""

import argparse
from zlib import crc32

import numpy as np
from designs import ar
from tables import markdown, publish

import samplebook

LENGTHS = (48, 144, 600)


def normal(rng, n):
    return rng.normal(size=n)


def wave(n, period):
    return np.sin(2 * np.pi * np.arange(n) / period)


def after(n, share):
    return np.arange(n) >= share * n


SERIES = {
    "White noise": normal,
    "AR(1), 0.5": lambda rng, n: ar(rng, n, 0.5),
    "AR(1), 0.9": lambda rng, n: ar(rng, n, 0.9),
    "Random walk": lambda rng, n: normal(rng, n).cumsum(),
    "Lognormal noise": lambda rng, n: rng.lognormal(size=n),
    "Walk of skewed steps": lambda rng, n: (rng.exponential(size=n) - 1).cumsum(),
    "Walk seen through noise": lambda rng, n: 0.3 * normal(rng, n).cumsum() + normal(rng, n),
    "Line rising 3 sd": lambda rng, n: 3 * np.arange(n) / n + normal(rng, n),
    "Exponential growth": lambda rng, n: np.exp(3 * np.arange(n) / n) + normal(rng, n),
    "Step of 1 sd": lambda rng, n: after(n, 0.4) + normal(rng, n),
    "Step of 2 sd": lambda rng, n: 2 * after(n, 0.4) + normal(rng, n),
    "Yearly wave of ±1 sd": lambda rng, n: wave(n, 12) + normal(rng, n),
    "Wave of 9.3 months, ±1 sd": lambda rng, n: wave(n, 9.3) + normal(rng, n),
}
# Each is added to a line that rises by 1 a year.
ABOUT_A_LINE = {
    "White noise": normal,
    "AR(1), 0.5": SERIES["AR(1), 0.5"],
    "AR(1), 0.9": SERIES["AR(1), 0.9"],
    "Yearly wave of ±3 sd": lambda rng, n: (
        3 * wave(n + 12, 12)[rng.integers(12) :][:n] + normal(rng, n)
    ),
}


def monthly(values):
    months = np.datetime64("2000-01") + np.arange(values.size)
    return samplebook.series({"month": months.astype("datetime64[D]"), "y": values})


def rate(flags):
    return f"{100 * np.mean(flags):.1f}"


def series_rows(samples):
    for name, draw in SERIES.items():
        rng = np.random.default_rng(crc32(name.encode()))
        found = [[monthly(draw(rng, n)) for _ in range(samples)] for n in LENGTHS]
        claims = (
            lambda r: bool(r.cycles),
            lambda r: bool(r.shifts),
            lambda r: r.course in ("trend", "trend and shifts"),
        )
        yield [name, *(" / ".join(rate([*map(c, each)]) for each in found) for c in claims)]


def slope_rows(samples):
    for name, draw in ABOUT_A_LINE.items():
        rng = np.random.default_rng(crc32(name.encode()))
        found = [
            [monthly(np.arange(n) / 12 + draw(rng, n)).trend for _ in range(samples)]
            for n in LENGTHS
        ]
        given = [[trend for trend in each if trend.low is not None] for each in found]
        yield [
            name,
            " / ".join(f"{100 * len(each) / samples:.1f}" for each in given),
            " / ".join(rate([t.low <= 1 <= t.high for t in each]) for each in given),
        ]


def independent(rng, n=200):
    """Ten columns: normal, skewed, counts, two of labels, and one with missing values."""
    table = {f"x{at}": normal(rng, n) for at in range(4)}
    return table | {
        "income": rng.lognormal(size=n),
        "wait": rng.exponential(size=n),
        "visits": rng.poisson(3, n),
        "region": rng.choice(list("abcde"), n, p=[0.4, 0.3, 0.2, 0.08, 0.02]),
        "smoker": rng.choice(["yes", "no"], n, p=[0.3, 0.7]),
        "mass": np.where(rng.random(n) < 0.05, np.nan, normal(rng, n)),
    }


def clustered(rng, count=30, rows=10):
    who = np.repeat(np.arange(count), rows)
    table = {f"x{at}": 2 * normal(rng, count)[who] + normal(rng, who.size) for at in range(4)}
    return table | {"patient": who, "smoker": rng.choice(["yes", "no"], count)[who]}


def serial(rng, phi, n=300, dated=True):
    table = {f"x{at}": ar(rng, n, phi) for at in range(4)}
    table["state"] = np.where(ar(rng, n, phi) > 0.5, "wet", "dry")
    return table | ({"date": np.datetime64("2030-01-01") + np.arange(n)} if dated else {})


def walks(rng, n=300):
    table = {f"x{at}": normal(rng, n).cumsum() for at in range(4)}
    return table | {"date": np.datetime64("2030-01-01") + np.arange(n)}


def altered(column, alter):
    def draw(rng):
        table = independent(rng)
        return table | {column: alter(rng, table[column])}

    return draw


def twice(draw):
    return draw, draw, None


# The earlier table, the later one, and the column in which a change is planted.
PAIRS = {
    "Independent rows": twice(independent),
    "30 rows against 1,000": (
        lambda rng: independent(rng, 1000),
        lambda rng: independent(rng, 30),
        None,
    ),
    "30 subjects of 10 rows": twice(clustered),
    "8 subjects of 25 rows": twice(lambda rng: clustered(rng, 8, 25)),
    "Daily AR(1), 0.5": twice(lambda rng: serial(rng, 0.5)),
    "Daily AR(1), 0.9": twice(lambda rng: serial(rng, 0.9)),
    "AR(1), 0.7, with no dates": twice(lambda rng: serial(rng, 0.7, dated=False)),
    "Random walks": twice(walks),
    "Mean up 0.5 sd": (independent, altered("x0", lambda rng, x: x + 0.5), "x0"),
    "Spread up by half": (independent, altered("x0", lambda rng, x: 1.5 * x), "x0"),
    "Share from 30% to 50%": (
        independent,
        altered("smoker", lambda rng, x: rng.choice(["yes", "no"], x.size)),
        "smoker",
    ),
    "Missing from 0 to 10%": (
        independent,
        altered("x0", lambda rng, x: np.where(rng.random(x.size) < 0.1, np.nan, x)),
        "x0",
    ),
}


def change_rows(samples):
    for name, (earlier, later, planted) in PAIRS.items():
        rng = np.random.default_rng(crc32(name.encode()))
        results = (samplebook.change(later(rng), against=earlier(rng)) for _ in range(samples))
        found = [{column.name for column in r.columns if column.changed} for r in results]
        hits = rate([planted in each for each in found]) if planted else ""
        yield [name, rate([bool(each - {planted}) for each in found]), hits]


TABLES = {
    "series": (["Series", "Cycle (%)", "Shift (%)", "Trend (%)"], series_rows),
    "slopes": (["About the line", "Interval given (%)", "Covers (%)"], slope_rows),
    "change": (["Tables", "Any false change (%)", "Planted change found (%)"], change_rows),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE")
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    for table in arguments.tables or TABLES:
        header, rows = TABLES[table]
        text = markdown(header, list(rows(arguments.samples)))
        publish(table, text, "time.md" if arguments.write else None)
