# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs tests/programs/java/Scenes.java, and reads the Java frames of a recording."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

from .driver import Hotbin
from .places import CACHE, PROGRAMS
from .processes import require_tools, run, words

SOURCE = PROGRAMS / "java" / "Scenes.java"

# None of these helps a profiler. They only decide what is compiled, and when.
FLAGS = (
    "-Xbatch",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*::apart*",
    "-XX:CompileCommand=exclude,*::interpreted*",
)

# The frames that Java leaves out of its own traces.
HIDDEN = re.compile(r"\$\$Lambda|^java\.lang\.invoke\.|^java\.lang\.Thread\.runWith")


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    (number,) = [at for at, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return number


def install_classes():
    """Puts the classes in the working directory. They are compiled once, for every JDK."""
    require_tools("javac")
    cached = CACHE / f"Scenes-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:16]}"
    if not cached.exists():
        draft = cached.with_suffix(f".{os.getpid()}")  # Another process may be compiling it too.
        run("javac", "-J-XX:TieredStopAtLevel=1", "-nowarn", "--release", 8, "-d", draft, SOURCE)
        with contextlib.suppress(OSError):
            draft.rename(cached)
    shutil.copytree(cached, "classes", dirs_exist_ok=True)
    run("chmod", "-R", "a+rX", "classes")


def command(tools, *scenes, flags=()):
    """`tools` is one of runtimes.jdks(), or None for the system's."""
    install_classes()
    java = tools / "java" if tools else "java"
    return words([java, *FLAGS, *flags, "-cp", "classes", "sample.Scenes", *scenes])


def version(tools):
    said = run(tools / "java" if tools else "java", "-version").stderr
    return int(re.search(r'version "(?:1\.)?(\d+)', said)[1])


def perform(process, *scenes):
    """Has a process that runs the program play the scenes. Returns what it printed."""
    lines = []
    for scene in scenes:
        print(scene, file=process.stdin, flush=True)
        while (line := process.stdout.readline()) != f"done {scene}\n":
            assert line, "the JVM has ended"
            lines.append(line)
    return "".join(lines)


@contextlib.contextmanager
def running(arguments, **identity):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, **pipes, **identity) as jvm:
        try:
            perform(jvm, "nothing")
            yield jvm
        finally:
            jvm.kill()


def traces(printed):
    """Each scene's own stack trace: "Class.method:line" for each frame, the innermost first."""
    rows = (line.split() for line in printed.splitlines() if line.startswith("trace "))
    return {scene: frames for _, scene, *frames in rows}


@dataclass
class Sample:
    pid: int
    time: float
    functions: list  # all of them, the innermost first
    java: list  # as in traces()

    @property
    def is_whole(self):
        return "[truncated]" not in self.functions and "start_thread" in self.functions


def samples(hotbin=Hotbin()):
    """The samples of a recording with --trace and -g."""
    text = hotbin.run("script", "-F", "pid,time,ip,sym,srcline").stdout
    found = []
    for block in filter(str.strip, text.split("\n\n")):
        head, _, body = block.strip("\n").partition("\n")
        frames = re.findall(r"^\t *[0-9a-f]+ (.*?)(?: \(inlined\))?\n  (.*)", body, re.MULTILINE)
        java = []
        for function, position in frames:
            method = re.fullmatch(r"([\w$./]+\.[\w$<>]+)\(.*\)", function)
            line = re.search(r"\.java:(\d+)", position)
            if method and not HIDDEN.search(method[1]):
                java.append(f"{method[1]}:{line[1] if line else 0}")
        pid, time = head.replace(":", " ").split()[:2]
        found.append(Sample(int(pid), float(time), [function for function, _ in frames], java))
    return found
