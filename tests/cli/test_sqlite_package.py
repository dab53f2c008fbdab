"""Memex after `pip uninstall apsw`. `.ci/check-upgrade` does the same with the real installers."""

import pytest

ADVICE = "--no-deps apsw-sqlite3mc`."


@pytest.mark.parametrize("remains", ["", "raise ModuleNotFoundError('apsw')"])
def test_a_gutted_sqlite_package_is_named_with_its_repair(memex, tmp_path, remains):
    (tmp_path / "apsw.py").write_text(remains)
    path = memex.environment().get("PYTHONPATH")
    memex.env["PYTHONPATH"] = f"{tmp_path}:{path}" if path else tmp_path
    for command in ("doctor", "mcp", "run", "status"):
        assert ADVICE in memex.run(command, status=1).stderr
    assert ADVICE in memex.json("search", "tortoise", status=1)["error"]
    assert not memex.data_dir.exists()
