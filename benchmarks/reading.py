"""Time and memory of `ctcore inspect`, on invented files of growing size.

python -m benchmarks.reading
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tables import Row, print_tables
from ctcore.cohort.simulate import simulate

SIZES = (1_000, 10_000, 100_000)
CLASSES = {"Missense_Mutation": 0.6, "Silent": 0.25, "Nonsense_Mutation": 0.1, "Splice_Site": 0.05}
# With these, a row is about as long as a cBioPortal study's.
N_UNUSED_COLUMNS = 40
ROWS_AT_ONCE = 50_000
# Linux's high-water mark, unlike getrusage's, does not start from the parent's.
MEASURED = """
import json, re, sys, time
from ctcore.cli import main
code = main(sys.argv[1:])
peak = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([time.process_time(), peak / 1e9]))
sys.exit(code)
"""


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_gigabytes: float


def mutation_file(n_rows: int = 1_000_000, n_patients: int = 5_000, n_genes: int = 19_000) -> Cost:
    """Whole exomes. The defaults come close to the limit on patients times genes."""
    with tempfile.TemporaryDirectory() as folder:
        table, maf = Path(folder, "cohort.csv"), Path(folder, "mutations.maf")
        write_maf(maf, write_table(table, n_patients), n_rows, n_genes)
        return cost_of("inspect", table, "--mutations", maf)


def patients(n_patients: int) -> Cost:
    """A clinical table, and ten mutations a patient on a panel of 400 genes."""
    with tempfile.TemporaryDirectory() as folder:
        table, maf = Path(folder, "cohort.csv"), Path(folder, "mutations.maf")
        write_maf(maf, write_table(table, n_patients), 10 * n_patients, 400)
        return cost_of("inspect", table, "--mutations", maf)


def cost_of(*arguments: object) -> Cost:
    """Of a whole command in a process of its own, on Linux."""
    command = [sys.executable, "-c", MEASURED, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return Cost(*json.loads(done.stdout.splitlines()[-1]))


def write_table(path: Path, n_patients: int) -> list[str]:
    cohort = simulate(n_patients)
    table = cohort.table[[feature.name for feature in cohort.features if not feature.gene]]
    table.assign(os_months=cohort.time, os_status=cohort.event).to_csv(path, index_label="patient")
    return cohort.ids


def write_maf(path: Path, ids: list[str], n_rows: int, n_genes: int) -> None:
    random = np.random.default_rng(0)
    weights = (np.arange(n_genes) + 10.0) ** -0.5
    unused = [f"annotation_{number}" for number in range(N_UNUSED_COLUMNS)]
    header = ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode", *unused]
    with path.open("w", encoding="ascii") as stream:
        print(*header, sep="\t", file=stream)
        for done in range(0, n_rows, ROWS_AT_ONCE):
            size = min(ROWS_AT_ONCE, n_rows - done)
            rows = zip(
                random.choice(n_genes, size, p=weights / weights.sum()),
                random.choice(list(CLASSES), size, p=list(CLASSES.values())),
                random.choice(ids, size),
                random.integers(10**8, size=size),
                strict=True,
            )
            for gene, kind, sample, place in rows:
                stream.write(f"GENE{gene}\t{kind}\t{sample}" + f"\t{place}" * len(unused) + "\n")


def reading() -> Iterator[Row]:
    yield "File", "CPU seconds", "Peak memory (GB)"
    costs = {f"{size:,} patients": partial(patients, size) for size in SIZES}
    costs["A million mutations, 5,000 patients by 19,000 genes"] = partial(mutation_file)
    for name, measure in costs.items():
        cost = measure()
        yield name, f"{cost.cpu_seconds:.1f}", f"{cost.peak_gigabytes:.2f}"


if __name__ == "__main__":
    print_tables(__doc__, reading)
