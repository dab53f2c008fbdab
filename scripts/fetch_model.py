"""Downloads the model for the tests and benchmarks, once: `python scripts/fetch_model.py`."""

import os
from pathlib import Path

from memex.meaning import files

FOLDER = Path(os.environ.get("MEMEX_TESTS_MODEL") or Path(__file__).parents[1] / ".tools" / "model")

if __name__ == "__main__":
    files.obtain(files.lacking(FOLDER), FOLDER, None, lambda size: None)
    print(FOLDER)
