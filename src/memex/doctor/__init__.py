"""Finding what is wrong. Both reports are safe to paste, and `examine` changes nothing."""

from memex.doctor.examination import examine
from memex.doctor.self_test import run_self_test

__all__ = ["examine", "run_self_test"]
