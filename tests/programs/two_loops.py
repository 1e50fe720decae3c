# SPDX-License-Identifier: GPL-3.0-or-later
"""Burns CPU time on marked lines, in two forked workers, and in code that has no file."""

import os
import time


def arithmetic(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        for i in range(20000):  # LOOP
            i * i % 7  # ARITHMETIC <b>&amp;</b>


def sorting(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sorted(range(50000, 0, -1))  # SORTING


def main():
    child = os.fork()
    time.sleep(1)  # The collector must parse the interpreter's file first.
    arithmetic(0.1)
    sorting(0.05)
    if not child:
        os._exit(0)
    exec("for i in range(500000): i * i")
    os.wait()


main()
