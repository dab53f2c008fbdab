"""Every built-in rule. Compiling them takes a while, so this is imported at first use."""

from memex.privacy.rules import (
    assignments,
    cards,
    commands,
    generated,
    labels,
    logins,
    private_keys,
    recovery,
    tokens,
    urls,
)

# Each group is one automaton, whose size is the product of what its cues count at the same time.
GROUPS = (
    (*private_keys.RULES, *tokens.RULES),
    (*urls.RULES, *commands.RULES, *logins.RULES),
    (*assignments.RULES, *labels.RULES, *recovery.HEADING_RULES),
    (*cards.RULES, *recovery.LIST_RULES, *generated.RULES),
    recovery.SEED_RULES,
)
KINDS = {
    urls.CONNECTION_STRING,
    *(rule.kind for group in GROUPS for rule in group),
    *(kind for kind, _, _ in tokens.PROVIDERS),
}
