# SPDX-License-Identifier: GPL-3.0-or-later
"""Usage: scenes.py spin|sleep SCENE...

Waits for a line of input, and then reaches leaf() in each way. The interpreter's own account of
each call goes to stdout, as JSON. This must run on Python 3.8.
"""

import asyncio
import json
import mmap
import os
import signal
import sys
import threading
import time
import zlib

SECONDS = 0.04
NOISE = os.urandom(200_000)


def callers(frame):
    while frame:
        code = frame.f_code
        yield f"py::{getattr(code, 'co_qualname', code.co_name)}:{code.co_filename}", frame.f_lineno
        frame = frame.f_back


def spin(seconds=SECONDS):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000):
            pass


def spin_until(end):
    while time.thread_time() < end:
        for _ in range(1000):
            pass


def sleep():
    time.sleep(0.25)


def compress():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        zlib.compress(NOISE)


def leaf(action=None):
    (action or globals()[sys.argv[1]])()
    os.write(1, (json.dumps(list(callers(sys._getframe(1)))) + "\n").encode())


class Shape:
    def __init__(self):
        leaf()

    @property
    def größe(self):
        return leaf()


def calls():
    def 関数():
        if Shape().größe is None:
            sorted(
                [1],
                key=lambda item: leaf(),
            )

    関数()


class Specialised:
    """From 3.13 on, the interpreter learns to call this under a hidden frame of its own."""

    def __init__(self, is_last):
        if is_last:
            leaf()


def specialised():
    for count in range(200):
        Specialised(count == 199)


def generators():
    def inner():
        yield
        yield leaf()

    def outer():
        yield from inner()

    list(outer())
    for _ in outer():
        pass


def coroutines():
    async def inner():
        await asyncio.sleep(0)
        leaf()

    async def outer():
        await inner()

    asyncio.run(outer())


def descend(depth):
    return descend(depth - 1) if depth else leaf()


def recursion():
    descend(900)


def ping(depth):
    return pong(depth - 1) if depth else leaf()


def pong(depth):
    return ping(depth - 1)


def too_deep():
    sys.setrecursionlimit(10000)
    ping(1600)
    descend(5000)


def threads():
    """One of the two runs without the GIL."""
    action = compress if sys.argv[1] == "spin" else None
    started = [threading.Thread(target=leaf, args=args) for args in ((), (action,))]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def worker():
    """Without BPF, the collector needs a moment to attach to a new process."""
    if os.fork() == 0:
        spin(0.15)
        leaf()
        os._exit(0)
    os.wait()


def subinterpreter():
    """The inner interpreter has no view of the outer one's frames, so only names are checked."""
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    inner = module.create()
    module.run_string(inner, "def inside():\n for _ in range(3 * 10**6): pass\ninside()")
    module.destroy(inner)


def odd_file():
    exec(compile("leaf()", "/nowhere/\udcff<b>\U0001f600.py", "exec"))


def red_leaf():
    spin(0.0002)


def blue_leaf():
    spin(0.0002)


def red():
    red_leaf()


def blue():
    blue_leaf()


def alternate():
    for _ in range(300):
        red()
        blue()


def reuse():
    """Each function is freed before the next is compiled, which then takes its address."""
    for count in range(300):
        colour = ("red", "blue")[count % 2]
        name = f"made_{colour[0]}_{count:03}"
        scope = {"callee": globals()[f"{colour}_leaf"]}
        exec(compile(f"def {name}(): callee()", f"file_{count:03}", "exec"), scope)
        scope.pop(name)()


def lines():
    """Makes one page fault on each line that it prints. The line table takes several pages."""
    source, wanted = ["def faults(pages):", " for once in [0]:"], []
    for count in range(1500):
        source += [""] * (300 if count % 500 == 7 else count % 3)
        wanted.append(len(source) + 1)
        source.append(f"  pages[{count * mmap.PAGESIZE}] = 1")

    scope = {}
    exec(compile("\n".join(source), "generated", "exec"), scope)
    scope["faults"](mmap.mmap(-1, len(wanted) * mmap.PAGESIZE))
    print(json.dumps(wanted), flush=True)


def edited():
    """Two functions differ only far into their line tables. One's file is not a plain string."""

    class Path(str):
        pass

    for gap, file in (5, "edited"), (9, "edited"), (9, Path("subclass")):
        start = "def edited():\n" + " if edited is None: edited()\n" * 600
        exec(compile(start + "\n" * gap + " leaf()\nedited()", file, "exec"), {"leaf": leaf})


def is_mapped(address):
    with open("/proc/self/pagemap", "rb", buffering=0) as pages:
        pages.seek(address // mmap.PAGESIZE * 8)
        return int.from_bytes(pages.read(8), sys.byteorder) >> 63


def paged_out():
    """Moves a file name's first page to a file, and runs until another process maps it again."""
    import ctypes

    def far(page):
        for _ in range(500):
            if is_mapped(page):
                break
            spin()
        spin()

    # A string of this size has its first page to itself.
    far.__code__ = far.__code__.replace(co_filename="f" * (40 << 20))
    page = id(far.__code__.co_filename) & -mmap.PAGESIZE
    with open("page", "w+b", buffering=0) as copy:
        copy.write(ctypes.string_at(page, mmap.PAGESIZE))
        fixed, access = 0x10, mmap.PROT_READ | mmap.PROT_WRITE
        arguments = page, mmap.PAGESIZE, access, mmap.MAP_PRIVATE | fixed, copy.fileno(), 0
        ctypes.CDLL(None).mmap(*map(ctypes.c_long, arguments))
    far(page)


def short_threads():
    def serve():
        for name in "red", "blue":
            exec(compile("spin(0.0015)", name, "exec"))

    for _ in range(100):
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()


def mask(rounds, red_seconds, blue_seconds):
    for _ in range(rounds):
        exec(compile(f"spin({red_seconds})", "red", "exec"))
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
        exec(compile(f"spin({blue_seconds})", "blue", "exec"))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGURG])


def masked():
    mask(30, 0.002, 0.018)


def masked_once():
    mask(1, 0.05, 0.5)
    spin(0.02)


def shares():
    for _ in range(60):
        for name, seconds in ("red", 0.0075), ("blue", 0.0025):
            exec(compile(f"spin({seconds})", name, "exec"))


def in_step():
    """Keeps exact time with a timer that fires 499 times a second of CPU time."""
    codes = [compile("spin_until(end)", name, "exec") for name in ("red", "blue")]
    start = time.thread_time()
    for count in range(2000):
        exec(codes[count % 2], globals(), {"end": start + (count + 1) / 2 / 499})


def leave():
    """Skips the interpreter's clean-up, which has no Python frames and can take 50 ms."""
    os._exit(0)


if __name__ == "__main__":
    print(sys.version_info.minor, flush=True)
    sys.stdin.readline()
    for scene in sys.argv[2:]:
        globals()[scene]()
