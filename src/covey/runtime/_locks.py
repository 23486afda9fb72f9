"""Locks between processes."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path


def try_lock(path: Path, held: ExitStack) -> bool:
    """Lock a folder or a lock file until `held` closes or the process ends, however it ends.

    False means that another process has the lock. On a disk without locks, everybody gets it.
    """
    with ExitStack() as opened:
        try:
            if sys.platform == "win32":
                import msvcrt

                busy, file = PermissionError, path / ".lock" if path.is_dir() else path
                descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_TEMPORARY)
                opened.callback(os.close, descriptor)
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                busy, mode = BlockingIOError, os.O_RDWR | os.O_CREAT
                descriptor = os.open(path, os.O_RDONLY if path.is_dir() else mode, 0o666)
                opened.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, busy)
        held.push(opened.pop_all())
        return True
