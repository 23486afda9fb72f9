"""``model.covey``: a zip of a JSON manifest and NumPy arrays. It holds data and never code."""

import hashlib
import io
import json
import math
import warnings
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey import __version__
from covey._errors import CoveyError, CoveyWarning
from covey._files import PathLike, replacing
from covey._storable import NAMES, class_named
from covey.data import marks_beside
from covey.fitted._attributes import ModelAttributes, as_estimator
from covey.fitted._migration import model_of
from covey.fitted._model import Model

FORMAT_VERSION = 3
MAX_BYTES = 2 * 2**30
_MAX_MANIFEST_BYTES = 64 * 2**20
_MANIFEST = "manifest.json"
# Where a model was fitted, not what it is: a saved model has these at None.
_LOCAL_PARAMETERS = ("store", "n_jobs")
_WITH_ROWS = ("svm_machine", "ibk_model", "decision_table_model")


def save(model: Any, path: PathLike) -> None:
    """Write one of covey's fitted models to `path`, replacing it only when finished.

    The file holds no pickle, so it is safe to open and outlives library versions. What
    ``covey fit`` fits by default holds no training row. A learner that cannot do without rows, such
    as IBk, is saved with a warning: share that file only as you would share the data.

    Examples
    --------
    >>> import pathlib, tempfile, covey
    >>> model = covey.learners.OneR().fit([[1], [2], [8], [9]] * 5, list("aabb") * 5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     covey.save(model, pathlib.Path(folder, "model.covey"))
    ...     [path.name for path in pathlib.Path(folder).iterdir()]
    ['model.covey']
    """
    content = model_bytes(model)
    with replacing(path) as file:
        file.write(content)


def model_bytes(model: Any) -> bytes:
    """The contents of the model's file."""
    model = as_estimator(model) if isinstance(model, Model) else model
    if not isinstance(model, ModelAttributes) and not (
        type(model) in NAMES and hasattr(model, "predict")
    ):
        raise _foreign(model)
    if not _is_fitted(model):
        raise CoveyError(f"This {type(model).__name__} is not fitted. Call fit first.")
    encoder = _Encoder()
    manifest = {"format_version": FORMAT_VERSION, "covey": __version__}
    manifest["model"] = encoder.encode(model)
    manifest["sha256"] = _checksum(manifest["model"], encoder.arrays)
    entries = {_MANIFEST: json.dumps(manifest).encode(), **encoder.arrays}
    if _names_any(entries[_MANIFEST], _WITH_ROWS):
        warnings.warn(
            "This model holds rows of the training table, with their outcomes, and anyone who has "
            "its file can read them. Share it only as you would share the table. The default "
            "model holds none.",
            CoveyWarning,
            stacklevel=3,
        )
    if _is_too_large({name: len(content) for name, content in entries.items()}):
        raise CoveyError("The model is too large for a model file (2 GiB). Fit a smaller one.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            # A bare ZipInfo has a fixed date, so that equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def may_hold_patients(content: bytes) -> bool:
    """Whether a model's file has whole rows; or single cells, as older and classic models do."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        manifest = archive.read(_MANIFEST)
    is_old = json.loads(manifest)["format_version"] < 3 or b'"is_migrated": true' in manifest
    return is_old or _names_any(manifest, (*_WITH_ROWS, "learner"))


def _names_any(manifest: bytes, classes: tuple[str, ...]) -> bool:
    return any(f'"class": "{name}"'.encode() in manifest for name in classes)


def load(path: PathLike) -> Any:
    """Read a model that :func:`save` or ``covey fit`` wrote, with this or any earlier release.

    Examples
    --------
    >>> import tempfile, covey
    >>> model = covey.learners.OneR().fit([[1], [2], [8], [9]] * 5, list("aabb") * 5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     covey.save(model, f"{folder}/model.covey")
    ...     covey.load(f"{folder}/model.covey").predict([[0], [10]]).tolist()
    ['a', 'b']
    """
    try:
        with zipfile.ZipFile(path) as archive:
            manifest, arrays = _read_entries(archive, path)
        if manifest["sha256"] != _checksum(manifest["model"], arrays):
            raise ValueError("its contents do not match their checksum")
        model = _decode(manifest["model"], arrays)
        if not _is_fitted(model):
            raise ValueError("it holds no fitted model")
    except CoveyError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise CoveyError(
            f"Cannot open the model {path}: {error.strerror}. "
            "Give the path of the model.covey that `covey fit` wrote."
        ) from error
    except Exception as error:  # a damaged archive can fail in any way
        raise CoveyError(
            f"{path} is damaged or is not a covey model ({type(error).__name__}: {error}). "
            "Copy it again from its source, or fit the model again."
        ) from error
    if hasattr(model, "fitted_"):
        model.fitted_ = replace(model.fitted_, row_marks=marks_beside(Path(path)))
    return model


def _is_fitted(model: Any) -> bool:
    return hasattr(model, "n_features_in_")


def _read_entries(archive: zipfile.ZipFile, path: PathLike) -> tuple[Any, dict[str, bytes]]:
    entries = {entry.filename: entry for entry in archive.infolist()}
    if _is_too_large({name: entry.file_size for name, entry in entries.items()}):
        raise CoveyError(
            f"{path} would expand beyond the size of any model that covey writes (2 GiB). "
            "It is damaged or is not a covey model; fit the model again."
        )

    def read(name: str) -> bytes:
        if entries[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unknown compression")
        with archive.open(name) as entry:
            return entry.read(entries[name].file_size + 1)  # bounded, even if the size is false

    manifest = json.loads(read(_MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise CoveyError(
            f"{path} has format version {manifest['format_version']}, but this covey reads up to "
            f"{FORMAT_VERSION}. Upgrade covey."
        )
    return manifest, {name: read(name) for name in entries if name.endswith(".npy")}


def _is_too_large(sizes: dict[str, int]) -> bool:
    return sum(sizes.values()) > MAX_BYTES or sizes.get(_MANIFEST, 0) > _MAX_MANIFEST_BYTES


def _checksum(model: Any, arrays: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps(model).encode())
    for name in sorted(arrays):
        digest.update(arrays[name])
    return digest.hexdigest()


class _Encoder:
    """Turns a model into JSON. All but lists and plain values become a dict that names a kind."""

    def __init__(self) -> None:
        self.arrays: dict[str, bytes] = {}
        self._names: dict[bytes, str] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, ModelAttributes) and hasattr(value, "fitted_"):
            return {"estimator": self.encode(value.fitted_)}
        if isinstance(value, Model):
            value = replace(value, options=_portable(value.options))
        if type(value) in NAMES:
            return self._instance(value)
        if isinstance(value, list | range | pd.Index | pd.Series):  # as an option may name columns
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(item)) for item in value.items()]}
        if isinstance(value, pd.Interval):  # the categories that pandas.cut makes
            return {"interval": self.encode([value.left, value.right, value.closed])}
        raise _foreign(value)

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype.hasobject:
            return {"objects": self.encode(array.ravel().tolist()), "shape": list(array.shape)}
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        content = buffer.getvalue()
        name = self._names.setdefault(content, f"arrays/{len(self._names)}.npy")
        self.arrays.setdefault(name, content)
        return {"array": name}

    def _instance(self, value: Any) -> Any:
        if is_dataclass(value):
            stored = (f.name for f in fields(value) if f.init and f.metadata.get("is_stored", True))
            arguments = {name: getattr(value, name) for name in stored}
            fitted = {}
        else:
            arguments = _portable(value.get_params(deep=False))
            fitted = {name: getattr(value, name) for name in value._stored if name in vars(value)}
        return {
            "class": NAMES[type(value)],
            "arguments": {name: self.encode(item) for name, item in arguments.items()},
            "fitted": {name: self.encode(item) for name, item in fitted.items()},
        }


def _portable(parameters: dict[str, Any]) -> dict[str, Any]:
    """Splitters and generators are code; they shaped the fit, but predictions do not need them."""

    def is_kept(name: str, value: Any) -> bool:
        is_code = name in ("cv", "random_state") and not isinstance(value, int | np.integer)
        return not is_code and name not in _LOCAL_PARAMETERS

    return {name: value if is_kept(name, value) else None for name, value in parameters.items()}


def _decode(value: Any, arrays: dict[str, bytes]) -> Any:
    match value:
        case list():
            return [_decode(item, arrays) for item in value]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return dict(_decode(items, arrays))
        case {"interval": items}:
            return pd.Interval(*_decode(items, arrays))
        case {"objects": items, "shape": shape}:
            return np.fromiter(_decode(items, arrays), object, len(items)).reshape(shape)
        case {"array": name}:
            return np.load(io.BytesIO(arrays[name]), allow_pickle=False)
        case {"estimator": model}:
            return as_estimator(_decode(model, arrays))
        case {"class": name, "arguments": arguments, "fitted": fitted}:
            arguments, fitted = (
                {key: _decode(item, arrays) for key, item in own.items()}
                for own in (arguments, fitted)
            )
            if name == "covey_classifier" and fitted:
                return as_estimator(model_of(arguments, fitted))
            instance = class_named(name)(**arguments)
            for key in fitted.keys() & getattr(instance, "_stored", ()):
                setattr(instance, key, fitted[key])
            return instance
        case dict():
            raise ValueError(f"unknown entry {sorted(value)}")
    return value


def _foreign(value: Any) -> CoveyError:
    return CoveyError(
        f"Cannot save a {type(value).__name__}: a model file holds only covey's own models, as "
        "plain data. Use joblib.dump for other estimators, and for ensembles that contain them."
    )
