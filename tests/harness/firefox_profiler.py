# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads an export with profiler-cli, which runs the Firefox Profiler's own code."""

import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from . import needs, runtimes
from .driver import Hotbin
from .processes import TIMEOUT, run

# The tool would ask Mozilla's symbol server for source files. All its requests go through fetch().
OFFLINE = "globalThis.fetch = () => Promise.reject(new Error('the tests are offline'));\n"

SESSION = "--session", "test"


class Viewer:
    def __init__(self, directory):
        (top,) = runtimes.installed("profiler-cli")
        Path(directory, "offline.cjs").write_text(OFFLINE)
        self.log = Path(directory, f"{SESSION[1]}.log")
        self.log.touch()
        self.command = top / "bin/node", top / "bin/profiler-cli"
        self.environment = {
            "HOME": directory,
            "NODE_COMPILE_CACHE": f"{directory}/cache",
            "NODE_OPTIONS": f"--require={directory}/offline.cjs",
            "PATH": os.environ["PATH"],
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
            "PROFILER_CLI_SESSION_DIR": directory,
        }

    def run(self, *words):
        return run(*self.command, *words, *SESSION, env=self.environment).stdout

    @contextmanager
    def loaded(self, path):
        """Runs the tool's daemon in the foreground, as `load` gives it only 0.5 s to start."""
        command = *self.command, "--daemon", os.path.abspath(path), *SESSION
        with subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL) as daemon:
            try:
                # A question before the daemon listens would remove its session as a stale one.
                deadline = time.monotonic() + TIMEOUT
                while "Profile loaded successfully" not in (log := self.log.read_text()):
                    is_loading = daemon.poll() is None and "Failed to load" not in log
                    assert is_loading and time.monotonic() < deadline, log
                    time.sleep(0.02)
                yield self
            finally:
                daemon.kill()

    def ask(self, *words):
        return json.loads(self.run(*words, "--json"))

    def threads(self):
        return self.ask("thread", "list", "--sort=index")["threads"]

    def tree(self, *threads):
        """The root of the call tree of some of threads() together, or of the selected one."""
        handles = ",".join(thread["threadHandle"] for thread in threads)
        chosen = ("--thread", handles) if threads else ()
        answer = self.ask("thread", "samples-top-down", "--max-lines=100000", *chosen)
        return answer["regularCallTree"]

    def categories(self, thread):
        answer = self.ask("thread", "samples", "--thread", thread["threadHandle"])
        return {each["name"]: each["samples"] for each in answer["categoryBreakdown"]["categories"]}


@contextmanager
def viewing(*arguments):
    """Exports the session with those arguments, and loads the result."""
    needs.profiler_cli.require()
    Hotbin().run("export", "--format=firefox", "-o", "profile.json.gz", *arguments)

    # The tool's daemon listens on a socket in this directory, whose path must be short.
    with tempfile.TemporaryDirectory() as directory:
        with Viewer(directory).loaded("profile.json.gz") as viewer:
            yield viewer


def calls(node, path=()):
    """Yields every node below this one, with the names of its stack."""
    assert "childrenTruncated" not in node
    for child in node["children"]:
        stack = (*path, child["name"])
        yield stack, child
        yield from calls(child, stack)


def weights(tree, member="totalSamples"):
    """The weight of each stack, in millionths of the viewer's unit, so times are in ns."""
    sums = Counter()
    for stack, node in calls(tree):
        sums[stack] += round(node[member] * 1e6)
    return +sums
