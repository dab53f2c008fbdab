"""Write a small compound file (MS-CFB), the container of Outlook's messages."""

import struct

_END, _FREE, _TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def compound_bytes(tree):
    """`tree` maps a name to a stream of under 4,096 bytes, or to another tree."""
    entries, small, small_table = [], bytearray(), []

    def add(name, node, kind):
        entry = {"name": name, "kind": kind, "next": _FREE, "child": _FREE, "at": 0, "size": 0}
        entries.append(entry)
        if isinstance(node, bytes):
            entry.update(at=_chain(small_table, len(node), 64), size=len(node))
            small.extend(_padded(node, 64))
            return
        before, link = entry, "child"
        for key in sorted(node, key=lambda key: (len(key), key.upper())):
            before[link] = index = len(entries)
            add(key, node[key], 2 if isinstance(node[key], bytes) else 1)
            before, link = entries[index], "next"

    add("Root Entry", tree, 5)
    table = [_TABLE]
    entries[0].update(at=_chain(table, len(small), 512), size=len(small))
    small_at = _chain(table, 4 * len(small_table), 512)
    directory_at = _chain(table, 128 * len(entries), 512)
    header = struct.pack(
        "<8s16x5H10x8II", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6,
        1, directory_at, 0, 4096, small_at, -(-len(small_table) // 128), _END, 0, 0,
    )  # fmt: skip
    parts = [_numbers(table), _padded(small, 512), _numbers(small_table)]
    directory = _padded(b"".join(map(_entry, entries)), 512)
    return b"".join([header.ljust(512, b"\xff"), *parts, directory])


def _entry(entry):
    name = f"{entry['name']}\0".encode("utf-16-le")
    links = _FREE, entry["next"], entry["child"]
    return struct.pack(
        "<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["at"], entry["size"]
    )


def _chain(table, size, unit):
    start = len(table)
    table += [*range(start + 1, start + -(-size // unit)), _END]
    return start


def _numbers(table):
    return _padded(struct.pack(f"<{len(table)}I", *table), 512, b"\xff")


def _padded(data, unit, filler=b"\0"):
    return bytes(data) + filler * (-len(data) % unit)
