"""A command's result as JSON."""

import msgspec


def format_record(record: object) -> str:
    return msgspec.json.format(msgspec.json.encode(record)).decode() + "\n"
