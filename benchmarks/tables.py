"""The command line that the benchmarks share."""

import argparse
from collections.abc import Callable, Iterator

Row = tuple[str, ...]


def print_tables(description: str | None, *parts: Callable[[], Iterator[Row]]) -> None:
    """Run the parts that the command line names, or all, and print each as a Markdown table."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", choices=by_name, nargs="+", default=list(by_name))
    for name in parser.parse_args().only:
        for index, row in enumerate(by_name[name]()):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
        print()
