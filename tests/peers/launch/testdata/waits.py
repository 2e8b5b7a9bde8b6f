"""Waits 50 ms in each of Python's ways, and prints any that ends early. One that ends an hour late hangs the test."""

import asyncio
import multiprocessing
import threading
import time

LENGTH = 0.05
for name, wait in {
    "sleep": lambda: time.sleep(LENGTH),
    "Event.wait": lambda: threading.Event().wait(LENGTH),
    "multiprocessing": lambda: multiprocessing.Semaphore(0).acquire(timeout=LENGTH),
    "asyncio": lambda: asyncio.run(asyncio.sleep(LENGTH)),
}.items():
    start = time.monotonic()
    wait()
    if (took := time.monotonic() - start) < LENGTH - 1e-6:
        print(name, "ended after", took)
print("done")
