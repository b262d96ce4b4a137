"""Where the real studies are. This imports nothing that a GPU server may lack."""

from pathlib import Path

STUDIES = Path(__file__).resolve().parents[2] / "shared" / "cohorts"
PAPER_STUDY = STUDIES / "tmb_mskcc_2018.tar.gz"
