"""`report` on a table of people: what it writes, and what it must never write."""

import numpy as np
import pandas as pd
import pytest

SECRETS = ("Zebedee", "Quillfeather", "example.org", "PX77", "confided", "07700")


@pytest.fixture
def clinic(tmp_path):
    """Forty patients, seen three times each. Those on the drug are 15 lower."""
    rng, who = np.random.default_rng(1), np.repeat(np.arange(40), 3)
    table = pd.DataFrame(
        {
            "patient_id": [f"PX77{i:02}" for i in who],
            "name": [f"Zebedee Quillfeather{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in who],
            "contact": [f"person{i}@example.org" for i in who],
            "phone": [f"07700 900{i:03}" for i in who],
            "comment": [f"She confided in the nurse for {i} minutes" for i in range(120)],
            "arm": np.where(who % 2, "drug", "placebo"),
            "pressure": (140 - 15 * (who % 2) + rng.normal(0, 6, 40)[who] + rng.normal(0, 3, 120)),
        }
    ).round(1)
    table.to_csv(tmp_path / "clinic.csv", index=False)
    return table


def assert_nothing_private(folder, contents, pdf):
    for name, content in contents(folder).items():
        text = pdf(folder / name).text.encode() if name.endswith(".pdf") else content
        for secret in SECRETS if name.endswith((".csv", ".yml")) else SECRETS[:-1]:
            assert secret.encode() not in text + name.encode(), (name, secret)


def test_no_name_or_email_is_written(run, clinic, tmp_path, contents, pdf):
    run("report", "clinic.csv", cwd=tmp_path)
    out = tmp_path / "clinic-report"
    first_page = pdf(out / "reports" / "clinic-overview.pdf").pages[0]
    assert all(word in first_page for word in ("pressure", "placebo", "patient_id"))
    assert_nothing_private(out, contents, pdf)


def test_a_report_for_each_group(run, clinic, tmp_path, contents, pdf):
    options = ["--each", "arm", "--column", "pressure", "--to", "html"]
    run("report", "clinic.csv", *options, cwd=tmp_path)
    out = tmp_path / "clinic-report"
    exports = [pd.read_csv(path) for path in sorted(out.glob("source/reports/data/*.csv"))]
    assert [table.pressure.tolist() for table in exports] == [
        rows.pressure.tolist() for _, rows in clinic.groupby("arm")
    ]
    assert len(list(out.glob("reports/*.html"))) == 2
    assert_nothing_private(out, contents, pdf)


def test_a_report_against_an_earlier_file(run, clinic, tmp_path, contents, pdf):
    clinic.assign(pressure=clinic.pressure + 30).to_csv(tmp_path / "earlier.csv", index=False)
    options = ["--against", "earlier.csv", "--overview", "--to", "pdf"]
    run("report", "clinic.csv", *options, cwd=tmp_path)
    out = tmp_path / "clinic-report"
    [path] = out.glob("reports/*change*.pdf")
    assert "pressure" in pdf(path).pages[0]
    assert "earlier.csv" in pdf(path).text
    assert_nothing_private(out, contents, pdf)
