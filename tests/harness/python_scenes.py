# SPDX-License-Identifier: GPL-3.0-or-later
"""Records tests/programs/scenes.py, and reads the Python stacks of a traced session."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from .attaching import Background, watching
from .driver import Hotbin
from .places import PROGRAMS

SAMPLING = ("-e", "cpu-clock", "-F", 1000)


@dataclass
class Sample:
    """Both lists start at the innermost frame."""

    functions: list
    python: list  # of (name, line)

    def callers_of(self, function):
        """The Python frames outside the innermost call of that function, or None."""
        names = [short_name(name) for name, _ in self.python]
        return self.python[names.index(function) + 1 :] if function in names else None


def short_name(name):
    return name.split(":")[2]


def samples(*selection):
    printed = Hotbin().run("script", "--no-inline", "-f", "-F", "tid,ip,sym,srcline", *selection)
    for block in printed.stdout.split("\n\n"):
        frames = re.findall(r"(?m)^\t *\w+ (.*)\n  .*?(?::(\d+))?$", block)
        python = [(name, int(line or 0)) for name, line in frames if name.startswith("py::")]
        yield Sample([name for name, _ in frames], python)


def as_printed(name):
    """hotbin shows a byte that is not UTF-8 in hex."""
    return name.replace("\udcff", r"\xff")


@dataclass
class Played:
    minor: int
    printed: list
    messages: str

    def stacks(self):
        return [[(as_printed(name), line) for name, line in stack] for stack in self.printed]


def play(python, action, *scenes, options=(), sampling=SAMPLING, user=None):
    """Attaches to a Python that was started with no options, and has it play the scenes."""
    user = user or Hotbin()
    user.require_sampling()
    script = shutil.copy(PROGRAMS / "scenes.py", Path.cwd())
    with Background(*python, script, action, *scenes, **user.identity) as program:
        minor = int(program.stdout.readline())
        attach = "--trace", "--pid", program.pid, *options
        with watching(*attach, sampling=sampling, user=user) as collector:
            printed, errors = program.communicate("\n")
            assert program.returncode == 0, errors
            messages = collector.finish()
    return Played(minor, [json.loads(line) for line in printed.splitlines()], messages)
