# SPDX-License-Identifier: GPL-3.0-or-later
"""The JVMTI agent, in the JDK on the PATH and in each of HOTBIN_TEST_JDKS (homes, with colons)."""

import contextlib
import os
import re
import shlex
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import needs, record, report, require_tools, run
from harness.places import BUILD, PROGRAMS
from harness.processes import TIMEOUT, words
from harness.stacks import Stacks

AGENT = BUILD / "libhotbin-jvmti.so"
SOURCE = PROGRAMS / "java" / "Work.java"
HOMES = [None, *filter(None, os.environ.get("HOTBIN_TEST_JDKS", "").split(":"))]
SAMPLING = ("-e", "cpu-clock", "-F", 1000)

LOAD, CLOSE, TRAITS, UNLOAD = 0, 3, 0x48420001, 0x48420002
LATE, KEEPS_FRAME_POINTERS, OMITS_FRAME_POINTERS = 1, 2, 4

pytestmark = needs.jvm_agent.mark


class Dump:
    """A jitdump, checked to hold whole records in time order."""

    def __init__(self, path, growing=False):
        data = Path(path).read_bytes()
        magic, _, at, _, _, self.pid, latest = struct.unpack_from("=6IQ", data)
        assert magic == 0x4A695444
        self.records = []
        while at < len(data):
            kind, size, when = struct.unpack_from("=IIQ", data[at : at + 16].ljust(16, b"\xff"))
            if growing and at + size > len(data):
                break
            assert 16 <= size <= len(data) - at and when >= latest
            self.records.append((kind, data[at + 16 : at + size]))
            at, latest = at + size, when
        self.names = {self.load(body)[1] for kind, body in self.records if kind == LOAD}

    @staticmethod
    def load(body):
        address, size = struct.unpack_from("=QQ", body, 16)
        name, code = body[40:].split(b"\0", 1)
        assert len(code) == size
        return address, name.decode()

    def unloaded(self):
        present = {}
        for kind, body in self.records:
            if kind == LOAD:
                present.update([self.load(body)])
            elif kind == UNLOAD:
                yield present.pop(*struct.unpack("=Q", body), None)


def only_dump(directory="."):
    (path,) = Path(directory).glob("jit-*.dump")
    return path


def method(name):
    return f"sample.Work.{name}(long)"


class Jdk:
    def __init__(self, home, classes):
        self.tools = Path(home, "bin") if home else Path(shutil.which("javac")).resolve().parent
        self.classes = classes
        run(self.tools / "javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, SOURCE)

    def command(self, *jobs, directory=".", flags=()):
        """-Xbatch has hot methods compiled in time, however busy the machine is."""
        agent = [f"-agentpath:{AGENT}={directory}"] if directory else []
        usual = ["-Xbatch", "-XX:+UseSerialGC", "-cp", self.classes]
        return words([self.tools / "java", *usual, *agent, *flags, "sample.Work", *jobs])

    @contextlib.contextmanager
    def start(self, **settings):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(self.command(**settings), **pipes) as jvm:
            try:
                perform(jvm, "nothing")
                yield jvm
                jvm.stdin.close()
                assert jvm.wait(TIMEOUT) == 0
            finally:
                jvm.kill()

    def attach(self, jvm, option):
        load = ["JVMTI.agent_load", AGENT, f'"{option}"']
        said = run(self.tools / "jcmd", jvm.pid, *load, status=None).stdout
        return int(re.search(r"return code: (\d+)", said)[1])


def perform(jvm, job):
    print(job, file=jvm.stdin, flush=True)
    assert jvm.stdout.readline() == f"{job}\n"


def await_name(directory, name):
    deadline = time.monotonic() + TIMEOUT
    while name not in Dump(only_dump(directory), growing=True).names:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module", params=HOMES, ids=lambda home: Path(home or "default").name)
def jdk(request, tmp_path_factory):
    if not request.param:
        require_tools("javac")
    return Jdk(request.param, tmp_path_factory.mktemp("classes"))


def test_the_agent_needs_only_libc_and_exports_only_its_entry_points():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", AGENT).stdout)
    assert needed and all(re.match(r"lib(c|dl|pthread)\.|ld", name) for name in needed)
    exported = run("nm", "-D", "--defined-only", AGENT).stdout.split()[2::3]
    assert exported == ["Agent_OnAttach", "Agent_OnLoad"]


@pytest.mark.parametrize("sign, trait", [("+", KEEPS_FRAME_POINTERS), ("-", OMITS_FRAME_POINTERS)])
def test_the_dump_has_traits_names_stubs_and_unloads(jdk, sign, trait):
    flags = [f"-XX:{sign}PreserveFramePointer", "-Xcheck:jni"]
    result = run(*jdk.command("names", "churn", flags=flags))
    assert (result.stdout, result.stderr) == ("names\nchurn\n", "")

    dump = Dump(only_dump())
    assert only_dump().name == f"jit-{dump.pid}.dump"
    assert only_dump().stat().st_mode & 0o777 == 0o600
    assert dump.records[0] == (TRAITS, struct.pack("=Q", LATE | trait))
    assert dump.names >= {
        "Interpreter",
        "call_stub",
        "java.lang.String.hashCode()",
        "sample.Work.\xe9\U0001d465(int[][], Map$Entry, String[], boolean, long)",
    }
    assert "sample.Work$Guest.applyAsLong(long)" in dump.unloaded()


def test_three_jvms_at_the_same_addresses_each_have_their_own_names(jdk):
    needs.fixed_addresses.require()
    sizes = {"alpha": 24, "beta": 64, "gamma": 240}
    commands = [
        shlex.join(jdk.command(job, flags=[f"-XX:ReservedCodeCacheSize={size}m"]))
        for job, size in sizes.items()
    ]
    record("setarch", "-R", "sh", "-c", " & ".join([*commands, "wait"]), sampling=SAMPLING)

    profile = report(by="pid,symbol")
    owners = [profile.values("pid", symbol=method(job)) for job in sizes]
    assert [len(pids) for pids in owners] == [1, 1, 1]
    assert len(set.union(*owners)) == 3
    for job in sizes:
        assert profile.period(symbol=method(job)) > 50e6


def test_an_inlined_loop_shows_as_its_own_method_and_line(jdk):
    flags = [
        "-XX:+PreserveFramePointer",
        "-XX:CompileCommand=dontinline,sample.Work::outer",
        "-XX:CompileCommand=inline,sample.Work::inner",
    ]
    record(*jdk.command("outer", flags=flags), options=["-g"], sampling=SAMPLING)

    lines = SOURCE.read_text().splitlines()
    (loop,) = [at for at, line in enumerate(lines, 1) if line.endswith("the inlined loop")]
    profile = report(by="symbol,line")
    in_outer = profile.samples(symbol=method("outer"))
    in_loop = profile.samples(symbol=method("outer"), line=f"sample/Work.java:{loop}")
    assert in_loop > 0.85 * in_outer > 100

    chain = ";".join(f"{re.escape(method(name))}[^;]*" for name in ("outer", "inner"))
    assert sum(Stacks().matching(f".*;{chain}").values()) > 0.85 * in_outer


def test_attaching_replays_moves_and_stops(jdk):
    first, second = Path("first").absolute(), Path("second").absolute()
    first.mkdir()
    second.mkdir()
    with jdk.start(directory=None) as jvm:
        perform(jvm, "alpha")
        assert jdk.attach(jvm, first / "missing") != 0
        assert jdk.attach(jvm, first) == 0
        assert jdk.attach(jvm, first) == 0
        assert jdk.attach(jvm, second) == 0
        perform(jvm, "beta")
        await_name(second, method("beta"))
        maps = Path(f"/proc/{jvm.pid}/maps")
        assert re.findall(r"(\S+) \S+ \S+ \d+ +(.*\.dump)", maps.read_text()) == [
            ("r-xp", str(only_dump(second)))
        ]
        assert jdk.attach(jvm, "stop") == 0
        assert ".dump" not in maps.read_text()
        perform(jvm, "churn")

    old, new = Dump(only_dump(first)), Dump(only_dump(second))
    assert old.names & new.names >= {"Interpreter", method("alpha")}
    assert method("beta") not in old.names
    assert not [name for name in new.names if "Guest" in name]
    assert old.records[-1] == new.records[-1] == (CLOSE, b"")


def test_loading_twice_gives_one_dump(jdk):
    run(*jdk.command("exit", flags=[f"-agentpath:{AGENT}={os.getcwd()}"]), status=3)
    assert "Interpreter" in Dump(only_dump()).names


def test_a_link_in_the_way_is_neither_followed_nor_removed(jdk):
    Path("precious").write_text("mine")
    run("sh", "-c", 'ln -s precious jit-$$.dump && exec "$@"', "sh", *jdk.command("nothing"))
    (path,) = Path().glob("jit-*-1.dump")
    assert Path(f"jit-{Dump(path).pid}.dump").read_text() == "mine"


def test_a_missing_directory_does_not_stop_the_jvm(jdk):
    result = run(*jdk.command("names", directory="missing"))
    assert result.stdout == "names\n"
    assert "cannot make a jitdump in missing: No such file" in result.stderr


@pytest.mark.parametrize("limit", [0, 1000, 500_000])
def test_a_limit_on_file_size_does_not_stop_the_jvm(jdk, limit):
    require_tools("prlimit")
    command = jdk.command("names", "churn", flags=["-XX:-UsePerfData"])
    result = run("prlimit", f"--fsize={limit}", *command)
    assert result.stdout == "names\nchurn\n"
    assert result.stderr.count("File too large") == 1
    assert [Dump(path).records[0][0] for path in Path().iterdir()] == ([TRAITS] if limit else [])


def test_a_full_disk_does_not_stop_the_jvm(jdk):
    small = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=256k none small && "$@"', "sh"]
    Path("small").mkdir()
    needs.user_namespaces.require()
    result = run(*small, *jdk.command("names", directory="small", flags=["-XX:-UsePerfData"]))
    assert result.stdout == "names\n"
    assert result.stderr.count("No space left") == 1
