import io
import json
import sys

import pytest

from memex.cli.app import run


class InProcess:
    """The `memex` program without the cost of starting Python."""

    def __init__(self, capsys, monkeypatch):
        self._capsys = capsys
        self._monkeypatch = monkeypatch

    def __call__(self, *arguments, input=b"", status=0):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input)))
        with pytest.raises(SystemExit) as ended:
            run(list(map(str, arguments)))
        printed = self._capsys.readouterr()
        assert ended.value.code == status, printed
        return printed

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).out)


@pytest.fixture
def cli(memex, capsys, monkeypatch):
    for name, value in memex.env.items():
        monkeypatch.setenv(name, value)
    return InProcess(capsys, monkeypatch)
