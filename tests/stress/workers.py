"""Threads, each way of starting processes, and Python's own SIGINT handler."""

import hashlib
import multiprocessing
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor


def digest(number: int) -> str:
    return hashlib.sha256(bytes([number]) * 200_000).hexdigest()[:8]


def main() -> None:
    with ThreadPoolExecutor(8) as threads:
        print(list(threads.map(digest, range(16))))
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(3) as pool:
            print(method, pool.map(digest, range(6)))
    print(subprocess.run(["sh", "-c", "kill -HUP $$"], check=False).returncode)
    print([signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGSEGV)])
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        print("interrupted")


if __name__ == "__main__":
    main()
