"""Asks model-written everyday questions about an invented month, through a real MCP client."""

import argparse
import re
import tomllib
from pathlib import Path
from statistics import median

from bench.harness import scratch
from bench.questions import month
from memex.settings import Settings
from memex.vault import Vault
from tests.support.mcp import over_stdio

_DAYS_AGO = re.compile(r"\{(\d+)\}")


def load_questions():
    kinds = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))
    return [question | {"kind": kind} for kind, some in kinds.items() for question in some]


def _dated(value):
    ago = _DAYS_AGO.fullmatch(str(value))
    return month.day_ago(int(ago[1])).isoformat() if ago else value


def _states(reply, fact):
    if not (ago := _DAYS_AGO.fullmatch(fact)):
        return fact.lower() in reply.lower()
    day = month.day_ago(int(ago[1]))
    # The range that was asked for is repeated in a reply, and is no answer.
    answer = re.sub(r"(?m)^Time range:.*", "", reply)
    return re.search(rf"{day}|\b0?{day.day} {day:%b}|{day:%b} 0?{day.day}\b", answer)


def faults(question, reply, *, strict):
    """What is wrong with a reply. `strict` is for a call with filters, which must hide the rest."""
    shown = list(dict.fromkeys(re.findall(r"\[ID: ([^\]]+)\]", reply)))
    wanted = question.get("ids", [])
    top = question.get("top", len(wanted) + 2)
    found = [f"{each} is not in the top {top}" for each in wanted if each not in shown[:top]]
    found += [f"lacks {fact!r}" for fact in question.get("facts", ()) if not _states(reply, fact)]
    if strict:
        found += [f"shows {each}" for each in question.get("without", ()) if each in shown]
    if not reply.startswith("No results"):
        named = " ".join(re.findall(r"Not in any result.*", reply)).lower()
        found += [f"does not deny {w!r}" for w in question.get("unknown", ()) if w not in named]
    return found


def _ask(assistant, question, *, typed):
    tool, arguments = question.get("tool", "search_vault"), question["args"]
    if typed:
        tool, arguments = "search_vault", {"query": question["ask"]}
    result = assistant.call(tool, **{name: _dated(value) for name, value in arguments.items()})
    reply = "\n".join(part.text for part in result.content if part.type == "text")
    if result.is_error:
        return len(reply), [f"failed: {reply[:100]}"]
    return len(reply), faults(question, reply, strict=not typed)


def _report(title, questions, answers, verbose):
    sizes, kinds = [size for size, _ in answers], {}
    for question, (_, wrong) in zip(questions, answers, strict=True):
        kinds.setdefault(question["kind"], []).append(not wrong)
    right = sum(map(sum, kinds.values()))
    print(
        f"{title}: {right} of {len(answers)} at the first call ({right / len(answers):.0%}); "
        f"median {median(sizes):,.0f} characters, longest {max(sizes):,}"
    )
    print("  " + ", ".join(f"{kind} {sum(each)}/{len(each)}" for kind, each in kinds.items()))
    for question, (_, wrong) in zip(questions, answers, strict=True):
        if verbose and wrong:
            print(f"  ✗ {question['ask']}  {'; '.join(wrong)}")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.questions", description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="list each failure, and why")
    options = parser.parse_args()
    if not month.SAMPLES.is_dir():
        parser.error(f"there are no samples in {month.SAMPLES}")
    questions = load_questions()
    with scratch(OMNICONTEXT_FETCH_LINKS=0) as (memex, home):
        with Vault.open(Settings(home / "data", fetch_links=False)) as vault:
            stored = month.fill(vault)
        named = {each for q in questions for each in q.get("ids", []) + q.get("without", [])}
        if missing := named - stored:
            raise SystemExit(f"The month lacks {', '.join(sorted(missing))}.")
        print(f"{len(questions)} model-written questions, {len(stored)} items")
        with over_stdio(memex) as assistant:
            for title, typed in (("As typed", True), ("With an assistant's arguments", False)):
                answers = [_ask(assistant, question, typed=typed) for question in questions]
                _report(title, questions, answers, options.verbose)


if __name__ == "__main__":
    main()
