"""Accuracy and speed of the secret filter: `python -m bench.secrets [FOLDER_OF_PROSE]`."""

import re
import runpy
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from memex.privacy.secrets import SecretFilter
from tests.privacy import cases
from tests.support.needs import SHARED

SEEDS = range(20)
MEGABYTE = 1_000_000
PROSE = (
    "The key finding, which surprised nobody, is that rivers flood in spring (see Table 2). "
    "Весной реки выходят из берегов. 河流在春天泛滥。Los ríos se desbordan en primavera.\n"
)
SHORT_FIELDS = (
    "history-lpcdpn-37",
    "How rivers shape the land - Wikipedia",
    "https://en.wikipedia.org/wiki/River?utm_source=feed",
    "河流如何塑造大地",
)
NEAR_MATCHES = (
    *("a", "aB3", "4111 ", "password ", "password=", "token:a", "key ", "sk-", "eyJ", "curl "),
    *("http://a/reset/", "http://a?key=", "abandon ", "ab12-cd34 ", "backup codes ", "aB3$ "),
    *("-----BEGIN PRIVATE" + " KEY-----", "密码", "mysql ", "Cookie: a=b;", "aaaaBBBBcccc\n"),
)


def cpu_seconds(work: Callable[[str], object], text: str, times: int = 1) -> float:
    started = time.process_time()
    for _ in range(times):
        work(text)
    return (time.process_time() - started) / times


def accuracy(name: str, texts: Iterable[tuple[str, Sequence[str]]]) -> None:
    secret_filter = SecretFilter()
    secret: list[bool] = []
    ordinary: list[bool] = []
    for text, secrets in texts:
        (secret if secrets else ordinary).append(cases.handled(secret_filter, text, secrets))
    print(
        f"{name}: {sum(secret) / len(secret):.1%} of {len(secret)} secrets caught, "
        f"{1 - sum(ordinary) / len(ordinary):.1%} of {len(ordinary)} ordinary texts altered"
    )


def throughput(name: str, text: str) -> None:
    find = SecretFilter().find
    findings = len(find(text))
    seconds = cpu_seconds(find, text, 3)
    baseline = cpu_seconds(re.compile(r"\w+").findall, text)
    print(
        f"{name}: {len(text.encode()) / MEGABYTE / seconds:.0f} MB/s, "
        f"{seconds / baseline:.2f} of the time to split it into words, {findings} findings"
    )


def main() -> None:
    accuracy("own cases", (case for seed in SEEDS for case in cases.cases(seed)))
    if (path := SHARED / "secret_cases.py").exists():
        shared = runpy.run_path(str(path))["cases"]
        drawn = (case for seed in SEEDS for case in shared(seed))
        accuracy(path.name, ((c.text, [c.secret] if c.secret else []) for c in drawn))
    throughput("built-in prose", PROSE * 5000)
    for folder in sys.argv[1:]:
        for path in sorted(Path(folder).rglob("items.jsonl")):
            throughput(path.parent.name, path.read_text("utf-8"))
    find = SecretFilter().find
    for field in SHORT_FIELDS:
        print(f"{field!r}: {cpu_seconds(find, field, 20_000) * 1e6:.1f} µs")
    for unit in NEAR_MATCHES:
        find(unit * 100)
        small, large = (cpu_seconds(find, unit * (size // len(unit))) for size in (25_000, 100_000))
        print(f"{unit!r} repeated: {large * 10:.2f} s per million characters, "
              f"4 times the text takes {large / small:.1f} times as long")  # fmt: skip


if __name__ == "__main__":
    main()
