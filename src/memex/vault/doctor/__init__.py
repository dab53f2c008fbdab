"""Finding what is wrong. Both reports are safe to paste, and `examine` changes nothing."""

from memex.vault.doctor.examination import examine
from memex.vault.doctor.self_test import run_self_test

__all__ = ["examine", "run_self_test"]
