import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Other people's data, which lies beside the checkout and is never copied into it."""
    if not SHARED_DATA.is_dir():
        reason = "the third-party data is not in ../shared/data"
        if os.environ.get("EVALD_REQUIRE_SHARED"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED_DATA
