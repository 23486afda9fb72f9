"""Running R's glmnet, a peer, on a table."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

GENE_SETS = ("colon", "glioma", "golub", "lung", "srbct", "yeoh")

_START = """
suppressMessages(library(glmnet))
numbers <- function(name) readBin(name, "double", file.size(name) / 8)
for (name in list.files()) assign(name, numbers(name))
x <- matrix(x, nrow = length(y), byrow = TRUE)
y <- factor(y)
family <- if (nlevels(y) > 2) "multinomial" else "binomial"
"""
_END = 'write.table(result, "result", row.names = FALSE, col.names = FALSE)'


def run_r(program: str, x: np.ndarray, labels: np.ndarray, **vectors: Any) -> np.ndarray:
    """The matrix `result` of a program that is given `x`, `y`, `family` and `vectors`."""
    if shutil.which("Rscript") is None:
        raise SystemExit("This benchmark needs R with glmnet, such as Debian's r-cran-glmnet.")
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"x": x, "y": labels, **vectors}.items():
            np.asarray(values, float).tofile(Path(folder, name))
        subprocess.run(
            ["Rscript", "-"],
            input="\n".join([_START, program, _END, ""]),
            text=True,
            cwd=folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
        return np.loadtxt(Path(folder, "result"), ndmin=2)
