from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def example():
    """Reads a column of an example data set, without samplebook's reader."""
    import pandas as pd

    return lambda name: pd.read_csv(ROOT / "reports" / "data" / f"{name}.csv")


@pytest.fixture(scope="session")
def outside():
    """Other people's files, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data" / "outside"
    if not folder.is_dir():
        pytest.skip("the outside data files are not beside this checkout")
    return folder
