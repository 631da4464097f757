"""A worker process. It reads pickled calls from the daemon, and never outlives it."""

import gc
import math
import os
import pickle
import resource
import signal
import struct
import sys
import threading
import time
import traceback
from pathlib import Path

from evald.errors import EvaldError, StorageError

LENGTH = struct.Struct("<Q")
OVER_MEMORY = 70
OVER_TIME = 71
_OBJECTS_PER_COLLECTION = 200_000  # a job builds many objects and few cycles


class _Watch(threading.Thread):
    """A small packed file can fill the memory inside one library call."""

    def __init__(self, daemon_pid: int, megabytes: int) -> None:
        super().__init__(daemon=True)
        self.deadline = math.inf
        self._daemon_pid = daemon_pid
        self._megabytes = megabytes

    def run(self) -> None:
        while os.getppid() == self._daemon_pid:
            self.check()
            time.sleep(0.1)
        os._exit(0)

    def check(self) -> None:
        if _megabytes_used() > self._megabytes:
            os._exit(OVER_MEMORY)
        if time.monotonic() > self.deadline:
            os._exit(OVER_TIME)


def _megabytes_used() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20)
    # On Linux, that figure starts at the daemon's own peak.
    return int(Path("/proc/self/status").read_bytes().partition(b"VmRSS:")[2].split()[0]) / (1 << 10)


def _answer(order: bytes) -> bytes:
    error: Exception
    try:
        job, arguments, named = pickle.loads(order)
        return pickle.dumps((job(*arguments, **named), None))
    except EvaldError as known:
        error = known
    except OSError as refused:
        error = StorageError(f"the daemon's disk refused: {refused.strerror}")
    except Exception:
        error = RuntimeError(traceback.format_exc())
    return pickle.dumps((None, error))


def main(daemon_pid: int, megabytes: int, seconds: int) -> None:
    # A terminal or systemd may signal the whole group, and the daemon still has calls to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    watch = _Watch(daemon_pid, megabytes)
    watch.start()
    while header := sys.stdin.buffer.read(LENGTH.size):
        watch.deadline = time.monotonic() + seconds
        answer = _answer(sys.stdin.buffer.read(*LENGTH.unpack(header)))
        watch.check()  # a quick job can end between two of its own checks
        watch.deadline = math.inf
        answers.write(LENGTH.pack(len(answer)) + answer)
        answers.flush()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
