import os
import subprocess
import sys

SCRIPT = """
import covey
from sklearn.datasets import load_wine

X, y = load_wine(return_X_y=True)
model = covey.CoveyClassifier("svm", n_trials=12, random_state=0).fit(X, y)
print(model.predict_proba(X).tolist())
"""


def test_freshly_compiled_kernels_answer_exactly_as_cached_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached
