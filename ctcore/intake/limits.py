"""How large an input may be."""

from ctcore.errors import InputError

MEGABYTE, GIGABYTE = 10**6, 10**9
LIMITS = {
    "bytes": 1 * GIGABYTE,
    "bytes when unpacked": 8 * GIGABYTE,
    "files": 50_000,
    "rows": 2_000_000,
    "columns": 100_000,
    "cells": 100_000_000,
}


def check_limit(name: str, amount: int, what: str) -> None:
    if amount > LIMITS[what]:
        raise InputError(
            f"{name} is too large: it has more than the limit of {LIMITS[what]:,} {what}. "
            "Keep only the patients, columns and files that you need."
        )


def check_shape(name: str, n_rows: int, n_columns: int) -> None:
    check_limit(name, n_rows, "rows")
    check_limit(name, n_columns, "columns")
    check_limit(name, n_rows * n_columns, "cells")
