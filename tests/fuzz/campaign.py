# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs each target from its seeds. Only `make fuzz` collects this file.

FUZZ_SECONDS is the time for each. An input that fails is kept beside the fuzzer, and
`HOTBIN_FUZZ=TARGET tests/fuzz/fuzzer FILE` runs it again.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import run
from harness.places import BUILD
from seeds import SEEDS

FUZZER = BUILD / "tests" / "fuzz" / "fuzzer"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 2))


@pytest.mark.parametrize("target", SEEDS)
def test_fuzz(target):
    corpus = Path("corpus")
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / str(number)).write_bytes(seed)

    result = run(
        FUZZER,
        *("-seed=1", f"-max_total_time={SECONDS}", "-timeout=20", "-close_fd_mask=3"),
        "-artifact_prefix=failed-",
        corpus,
        env={**os.environ, "HOTBIN_FUZZ": target},
        timeout=SECONDS + 60,
        status=None,
    )
    # A report that opens a binary gives up root, and can then write only here.
    for artifact in Path().glob("failed-*"):
        shutil.copy(artifact, f"{FUZZER}-{target}-{artifact.name}")
    # libFuzzer's progress lines would bury the finding.
    finding = re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC).*\n", "", result.stderr)
    assert result.returncode == 0 and "DONE" in result.stderr, finding
