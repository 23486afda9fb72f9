"""Intensities and abundances: the AUC and the CPU time with covey's steps, and with none.

Five sets, each by two repeats of five folds, with the default model and a lasso of ten features.
The sample sheets' batches are ignored. ``--genes`` takes the other gene sets instead.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _common import parser
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import covey
from covey.data import make_task
from covey.models import Procedure, predict_rows

SETS = [
    "omics/gastric_metabolites.csv.gz",
    "omics/csf_proteins.tsv.gz",
    "omics/stool_cirrhosis.tsv.gz",
    "omics/urine_metabolites.csv.gz",
    "genes/colon_alon.csv.gz",
]
GENE_SETS = ["genes/leukemia_yeoh_filtered.csv.gz"]  # the others are logged, or have negatives
MODELS = {"default": {}, "lasso": {"model": "lasso", "max_features": 10}}


def read(path: Path) -> covey.Dataset:
    sheet = path.with_name(path.name.split(".")[0] + "_sheet.csv")
    return covey.read(path, labels=sheet, target="status") if sheet.exists() else covey.read(path)


def measure(data: covey.Dataset, procedure: Procedure, n_repeats: int) -> tuple[float, float]:
    """The AUC of each repeat's pooled folds, averaged, and the seconds of CPU."""
    task = make_task(data.X.to_numpy(), data.y)
    scores = np.zeros((n_repeats, len(task), data.y.nunique()))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=n_repeats, random_state=1)
    start = time.process_time()
    for number, (train, test) in enumerate(folds.split(task.X, task.labels)):
        model = procedure.fit_in_unit(task.take(train))[0]
        scores[number // 5, test] = predict_rows(model, task.X[test], task.outcome)["scores"]
    seconds, truth = time.process_time() - start, np.eye(scores.shape[2])[task.labels]
    return float(np.mean([roc_auc_score(truth, own) for own in scores])), seconds


def main() -> None:
    command = parser(__doc__)
    command.add_argument("--genes", action="store_true")
    arguments, rows = command.parse_args(), []
    warnings.simplefilter("ignore")
    names = (GENE_SETS if arguments.genes else SETS)[: 1 if arguments.quick else None]
    for name in names:
        data = read(arguments.shared / "data" / name)
        for model, options in MODELS.items():
            if name == names[0]:  # so that no timing includes loading the kernels
                Procedure(**options).fit_in_unit(make_task(data.X.to_numpy(), data.y))
            for steps, omics in {"as read": "none", "treated": None}.items():
                procedure = Procedure(**options, omics=omics, random_state=0)
                auc, seconds = measure(data, procedure, 1 if arguments.quick else 2)
                rows.append((Path(name).name.split(".")[0], model, steps, auc, seconds))
    table = pd.DataFrame(rows, columns=["set", "model", "steps", "AUC", "seconds"])
    aucs = table.pivot_table("AUC", "set", ["model", "steps"])
    print(pd.concat([aucs, aucs.mean().to_frame("mean").T]).round(3).to_string())
    seconds = table.pivot_table("seconds", "model", "steps", aggfunc="sum")
    print(
        "CPU, treated over as read:", (seconds["treated"] / seconds["as read"]).round(2).to_dict()
    )


if __name__ == "__main__":
    main()
