import pytest


class Mirror:
    """Applies a source's changes as the vault does."""

    def __init__(self):
        self.known, self.records = {}, {}

    def sync(self, source):
        changes = []
        for change in source.read(self.known):
            changes.append(change)
            if change.record:
                self.known[change.note_id] = change.version
                self.records[change.note_id] = change.record
            else:
                self.known.pop(change.note_id, None)
                self.records.pop(change.note_id, None)
        return changes

    @property
    def texts(self):
        return sorted(record.content for record in self.records.values())


@pytest.fixture
def mirror():
    return Mirror()
