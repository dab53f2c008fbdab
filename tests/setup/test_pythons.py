"""The instructions and `make` keep to the Pythons that pyproject.toml allows."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tests.support import needs

ROOT = Path(__file__).parents[2]
ALLOWED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]


def test_the_checks_try_the_oldest_and_the_newest():
    listed = subprocess.check_output([ROOT / ".ci/pythons"], text=True).split()
    assert listed == list(SpecifierSet(ALLOWED).filter(f"3.{minor}" for minor in range(100)))
    matrix = re.search(r"python: (\[.*\])", (ROOT / ".github/workflows/ci.yml").read_text())
    assert json.loads(matrix[1]) == [listed[0], listed[-1]]


@pytest.mark.parametrize("page", ["README.md", "docs/install.md"])
def test_the_install_commands_name_them_since_older_uv_ignores_the_bound(page):
    commands = re.findall(r"^uv tool install .*", (ROOT / page).read_text(), re.MULTILINE)
    assert commands
    assert all(f"--python '{ALLOWED}'" in command for command in commands)


@pytest.fixture
def make_run(tmp_path):
    """Runs `make run` in a project that allows only Pythons newer than any there is."""
    tools = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools/bin")])
    uv = shutil.which("uv", path=tools) or needs.missing("uv is not installed")
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "constraints.txt").touch()
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "sample"\nversion = "1"\nrequires-python = ">=3.90,<3.92"\n'
    )
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "UV_OFFLINE": "1"}

    def run(*variables):
        command = [needs.program("make"), "run", f"UV={uv}", *variables]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_make_does_not_settle_for_the_python_at_hand(make_run, tmp_path):
    done = make_run()
    assert done.returncode and "Memex needs Python >=3.90,<3.92" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_make_refuses_a_named_python_before_it_installs(make_run):
    done = make_run(f"PYTHON={sys.executable}")
    assert done.returncode and f".venv has Python 3.{sys.version_info.minor}" in done.stderr
    assert "pip install" not in done.stdout
