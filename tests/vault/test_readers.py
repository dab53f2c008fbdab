from tests.support.vaults import copy, found


def test_a_half_read_cursor_leaves_no_later_reader_in_the_past(vault):
    copy(vault, "Herons")
    copy(vault, "Egrets")
    with vault.database.read() as sql:
        rows = sql.execute("SELECT key FROM items")
        next(rows)
    copy(vault, "Storks")
    assert found(vault, "storks")
