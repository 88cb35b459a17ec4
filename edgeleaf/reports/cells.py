"""Users' text in a CSV file."""


def inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
