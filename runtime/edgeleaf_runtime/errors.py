"""Errors whose message is written for the user: the cause, then the next step."""


class EdgeleafError(Exception):
    """The job could not be done."""

    exit_code = 1


class InputError(EdgeleafError):
    """A path, photo, package or option is not usable."""

    exit_code = 2


class BudgetError(EdgeleafError):
    """No model met the accuracy budget."""

    exit_code = 3


def last_line(complaint: object) -> str:
    """Where a library or a program says what went wrong, after its trace of source files."""
    return str(complaint).strip().rpartition("\n")[2].strip().rstrip(".") or "no reason given"
