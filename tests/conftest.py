import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def reference_dir() -> Path:
    """The folder with `corpus/` and `recorded/`: files from GE that we may not redistribute."""
    folder = os.environ.get("GRAPHPORT_REFERENCE_DIR")
    if not folder:
        pytest.skip("set GRAPHPORT_REFERENCE_DIR to test with files that GE wrote")
    return Path(folder)
