import pytest

from memex.meaning import files
from memex.meaning.files import ModelError
from scripts.fetch_model import FOLDER
from tests.support.needs import missing


@pytest.fixture(scope="session")
def model_folder():
    try:
        files.require_libraries()
        files.check(FOLDER, thorough=False)
    except ModelError:
        missing("the model needs the semantic extra and `python scripts/fetch_model.py`")
    return FOLDER.resolve()


@pytest.fixture(scope="session")
def lend_model(model_folder):
    """Puts the model in a data folder without copying it."""

    def lend(data_dir):
        folder = files.folder_in(data_dir)
        folder.mkdir(parents=True)
        for file in model_folder.iterdir():
            (folder / file.name).symlink_to(file)
        return folder

    return lend
