"""Writes the container that Outlook's .msg uses ([MS-CFB]), for files of up to 64 KB."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def compound_file(tree):
    """`tree` maps each name to bytes (under 4,096) or to another tree."""
    entries, small, small_chains, sectors, chains = [], bytearray(), [], bytearray(), []

    def place(data, area, links, size):
        first, count = len(links), -(-len(data) // size)
        area += bytes(data).ljust(count * size, b"\0")
        links += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def add(name, content):
        entry = {"name": name, "kind": 1, "next": FREE, "child": FREE, "start": 0, "size": 0}
        number = len(entries)
        entries.append(entry)
        if isinstance(content, bytes):
            entry |= {"kind": 2, "start": place(content, small, small_chains, 64)}
            entry["size"] = len(content)
        else:
            for kid in [add(*item) for item in content.items()]:
                entries[kid]["next"], entry["child"] = entry["child"], kid
        return number

    def table(links):
        return struct.pack(f"<{len(links)}I", *links) + b"\xff" * (-4 * len(links) % 512)

    add("Root Entry", tree)
    entries[0] |= {"kind": 5, "start": place(small, sectors, chains, 512), "size": len(small)}
    small_table = table(small_chains)
    small_start = place(small_table, sectors, chains, 512)
    directory = b"".join(
        struct.pack("<64sHBB", e["name"].encode("utf-16-le"), 2 * len(e["name"]) + 2, e["kind"], 1)
        + struct.pack("<3I36xIQ", FREE, e["next"], e["child"], e["start"], e["size"])
        for e in entries
    )
    start = place(directory, sectors, chains, 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<4I", 1, start, 0, 4096)
    header += struct.pack("<5I", small_start, len(small_table) // 512, END, 0, len(chains))
    return header.ljust(512, b"\xff") + sectors + table([*chains, 0xFFFFFFFD])
