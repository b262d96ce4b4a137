"""Short ways to make the reader's notices."""

from collections.abc import Iterable
from functools import partial

from ctcore.notices import Notice

note = partial(Notice, level="note")


def about(notice: Notice, columns: Iterable[str]) -> Notice:
    """The same notice, of other columns. With none, it concerns the whole cohort."""
    return Notice.from_record(vars(notice) | {"columns": tuple(columns)})
