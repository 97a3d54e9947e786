"""What a spreadsheet does to the cells of a tab-separated file."""

import re

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")+)"')


def unquoted(cell: str) -> str:
    """Spreadsheets put quotes around some cells, and double the quotes inside them."""
    quoted = cell.startswith('"') and _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
