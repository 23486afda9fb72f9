"""Where a long study works: its output folder, and its cores or its cluster."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from covey._errors import CoveyError
from covey._files import make_folder
from covey._options import MachineOptions
from covey.study._folder import claimed, make_room, spare_foreign_store, spare_inputs
from covey.study._names import STORE, Kind

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60


@contextmanager
def workspace(
    folder: Path | None, kind: Kind, names: Iterable[str], inputs: list[Path]
) -> Iterator[None]:
    """Claim `folder`, if there is one, for a set that will have files of these `names`."""
    if folder is None:
        yield
        return
    make_folder(folder)
    with claimed(folder):
        spare_inputs([folder / STORE], inputs)
        make_room(folder, kind, names, inputs)
        yield


@contextmanager
def workers(options: MachineOptions) -> Iterator[int]:
    """The ``n_jobs`` that reaches the cores or the cluster which the options name."""
    if options.jobs == 0:
        raise CoveyError("--jobs cannot be 0. Give 1 or more, or -1 for all cores.")
    if options.scheduler is None:
        yield options.jobs
    else:
        with _cluster(options.scheduler):
            yield -1


def store_path(folder: Path | None, option: str | None) -> Path | None:
    """Where ``--store`` puts the store: in a file, in a folder, or nowhere."""
    if option is not None and option.lower() == "none":
        return None
    path = folder if option is None else Path(option).expanduser()
    path = path / STORE if path and path.is_dir() else path
    if path and path.name == STORE:
        spare_foreign_store(path)
    return path


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise CoveyError(
            '--scheduler needs Dask. Install covey with its extra: pip install ".[dask]".'
        ) from error
    advice = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not address.strip():
        raise CoveyError(f"--scheduler is empty. {advice}")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise CoveyError(f"No Dask scheduler answers at {address}. {advice}") from error
    try:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise CoveyError(
                f"The scheduler has had no worker for {_FIRST_WORKER_SECONDS} s. Start one with "
                f"`dask worker {address}`, and run the same command again."
            ) from error
        # Only a map that is given n_jobs goes to the cluster.
        with parallel_config("dask", client=client, n_jobs=1):
            yield
    finally:
        with suppress(OSError):
            client.close()
