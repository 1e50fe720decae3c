# SPDX-License-Identifier: GPL-3.0-or-later
"""Names for generated code, from jitdumps and perf maps. tests/programs/jit.c lists its orders."""

import ctypes
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from harness import build, exact, hotbin, needs, record, report, require_tools, run
from harness.attaching import Background, wait_until
from harness.driver import NOBODY

BASE = 0x30000000
PAGE = os.sysconf("SC_PAGESIZE")
DUMP, MAP = "dump 1 0", "map w"
both_formats = pytest.mark.parametrize("opening", [DUMP, MAP])


@pytest.fixture(autouse=True)
def remove_perf_maps(scratch):
    yield
    pids = scratch / "pids"
    for pid in pids.read_text().split() if pids.exists() else ():
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def script(command, before=":"):
    """Runs `before` with the path of the perf map in $map, and then the command with that pid."""
    return "sh", "-ec", f"echo $$ >>pids; map=/tmp/perf-$$.map; {before}; exec {command}"


def jit(orders, before=":"):
    build("jit.c")
    return script(f"./jit {orders}", before)


def exact_jit(orders):
    """It ends at once, so it does not suit tests in which hotbin must look at a live process."""
    exact.build("jit.c")
    return script(f"./jit {orders}")


def all_named(*arguments):
    profile = report(*arguments)
    assert not profile.select(image="[anon]")
    return profile


def session_content():
    """All that the session's chunks hold, decompressed."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    content = session = Path("hotbin_data/current").read_bytes()
    room = ctypes.create_string_buffer(1 << 22)
    for magic in re.finditer(rb"\x28\xb5\x2f\xfd", session):
        rest = session[magic.start() :]
        size = max(zstd.ZSTD_findFrameCompressedSize(rest, ctypes.c_size_t(len(rest))), 0)
        got = zstd.ZSTD_decompress(room, ctypes.c_size_t(len(room)), rest, ctypes.c_size_t(size))
        content += room.raw[: max(got, 0)]
    return content


@both_formats
def test_merged_mappings_keep_their_names_and_the_session_stands_alone(opening):
    orders = "load 2 first burn 2 100 load 1 second maps burn 2 100 burn 1 100"
    maps = exact.record(*exact_jit(f"{opening} {orders}")).stdout
    assert f"{BASE + PAGE:x}-{BASE + 3 * PAGE:x} r-xp" in maps

    if opening == DUMP:
        (dump,) = Path().glob("jit-*.dump")
        for name in b"first\0", b"second\0":
            code = dump.read_bytes().split(name)[1][:256]
            assert len(code) == 256 and code in session_content()
        dump.unlink()
    else:
        os.remove(f"/tmp/perf-{int(Path('pids').read_text())}.map")
    all_named().assert_faults_by("symbol", {"first": 200, "second": 100}, image="[jit]")


@both_formats
def test_code_announced_before_it_is_executable(opening):
    exact.record(*exact_jit(f"{opening} write 1 name 1 early protect 1 burn 1 100"))
    all_named().assert_faults(100, symbol="early")


REUSE = "load 1 a burn 1 100 load 1 b empty 1 decoy burn 1 100 move 1 3 burn 3 100"


@pytest.mark.parametrize("buffering", ["", "hold"])
def test_a_jitdump_names_a_reused_address_by_time(buffering):
    exact.record(*exact_jit(f"{buffering} {DUMP} {REUSE}"))
    profile = all_named()
    profile.assert_faults_by("symbol", {"a": 100, "b": 200})
    assert not profile.totals.get("ambiguous")


@pytest.mark.parametrize("opening", [MAP, "dump 1 1"])
def test_without_times_the_last_name_wins_and_doubt_is_counted(opening):
    said = exact.record(*exact_jit(f"{opening} {REUSE}")).stderr
    profile = all_named()
    assert profile.values("symbol", image="[jit]") == {"b"}
    assert (profile.totals["ambiguous"], profile.samples(symbol="b")) == (200, 300)
    assert said.count("monotonic clock") == (opening != MAP)


def test_a_dump_that_is_written_after_its_samples_were_saved():
    orders = "load 1 a burn 1 100 load 1 b burn 1 200 wait flush burn 1 100"
    with exact.watching(*exact_jit(f"{DUMP} hold {orders}")) as collector:
        collector.stdout.readline()
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(image="[anon]"))
        collector.finish()
    all_named().assert_faults_by("symbol", {"a": 100, "b": 300})


def test_a_perf_map_that_is_written_at_exit():
    exact.record(*exact_jit("write 1 protect 1 burn 1 300 map w name 1 last"))
    all_named().assert_faults(300, symbol="last")


@pytest.mark.parametrize("padding", [0, 20])
def test_a_perf_map_that_is_written_anew(padding):
    """With padding, only the file's start differs."""
    tail = " name 5 padding" * padding
    orders = f"map w load 1 a {tail} burn 1 100 wait map w load 2 b {tail} burn 2 100"
    with exact.watching(*exact_jit(orders)) as collector:
        collector.stdout.readline()
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(symbol="a"))
        collector.finish()
    all_named().assert_faults_by("symbol", {"a": 100, "b": 100})


@pytest.mark.parametrize("version", [1, 2])
def test_a_dump_that_is_cut_short(version):
    said = exact.record(
        *exact_jit(f"dump {version} 0 load 1 whole burn 1 100 say 'half a record'")
    ).stderr
    all_named().assert_faults(100, symbol="whole")
    assert said.count("skipped 1 malformed or unfinished record") == 1


def test_a_dump_that_once_ended_in_zeroes_is_not_taken_for_preallocated():
    orders = f"{DUMP} load 1 whole burn 1 100 wait say 'half a record'"
    with exact.watching(*exact_jit(orders)) as collector:
        collector.stdout.readline()
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(symbol="whole"))
        assert "skipped 1 malformed or unfinished record" in collector.finish()


def test_an_untidy_perf_map():
    text = f"junk\n0x{BASE + PAGE:016x}  0x100 int f(a, b)\r\n\nzz 1 x\n{BASE + PAGE:x} 100 decoy"
    said = exact.record(
        *exact_jit(f"map w say {shlex.quote(text)} write 1 protect 1 burn 1 100")
    ).stderr
    all_named().assert_faults(100, symbol="int f(a, b)")
    assert said.count("skipped 3 malformed or unfinished lines") == 1


@both_formats
def test_process_that_ends_before_its_records_are_read(opening):
    script = f"read -r _; {shlex.join(exact_jit(f'{opening} load 1 brief burn 1 100'))}; echo ended"
    with exact.watching("sh", "-c", script) as collector:
        collector.send_signal(signal.SIGSTOP)
        os.waitpid(collector.pid, os.WUNTRACED)
        print(file=collector.stdin, flush=True)
        assert collector.stdout.readline() == "ended\n"
        collector.finish(signal.SIGCONT)
    all_named().assert_faults(100, symbol="brief")


def contained(unshare, orders):
    """A shell's command. It lingers, since its /tmp can be opened only while it lives."""
    build("jit.c")
    inside = f"mount -t tmpfs none /tmp; exec ./jit map w {orders} wait"
    return f"sleep 2 | {unshare} --mount --pid --fork sh -ec '{inside}'"


def test_two_containers_with_the_same_pid():
    needs.user_namespaces.require()
    first = contained("unshare --map-root-user", "load 1 one burn 1 200")
    second = contained("unshare --map-root-user", "load 1 two burn 1 400")
    record("sh", "-c", f"{first} & {second}; wait")
    all_named().assert_shares({"one": 1, "two": 2})
    assert len(report(by="pid,image").values("pid", image="[jit]")) == 2


def test_container_of_a_user_in_many_groups():
    """/proc/PID/status lists the groups before the pid that names the map."""
    needs.root_namespaces.require()
    unshare = f"setpriv --groups={','.join(map(str, range(10000, 13000)))} unshare"
    record("sh", "-c", contained(unshare, "load 1 one burn 1 100"))
    all_named().assert_burned(100, symbol="one")


PLANT = f"echo {BASE + PAGE:x} 100 decoy >"


@pytest.mark.parametrize(
    "before, warning",
    [
        (f"{PLANT}$map; touch -d yesterday $map", None),
        (f"{PLANT}real; ln -s $PWD/real $map", "not a regular file"),
        ("mkfifo $map", "not a regular file"),
        ("truncate -s 1T $map; touch -d tomorrow $map", "too long"),
        (f"{PLANT}$map; chown {NOBODY} $map", "another user"),
    ],
    ids=["stale", "symlink", "fifo", "huge", "foreign"],
)
def test_a_perf_map_that_is_not_the_process_s_own(before, warning):
    if "chown" in before:
        needs.other_owners.require()
    said = record(*jit("write 1 protect 1 burn 1 200", before)).stderr
    report().assert_burned(200, image="[anon]")
    assert warning in said if warning else ".map" not in said


@both_formats
def test_code_in_a_memfd_that_is_mapped_twice(opening):
    exact.record(*exact_jit(f"{opening} memfd 1 name 1 shared burn 1 100"))
    all_named().assert_faults(100, image="[jit]", symbol="shared")


@both_formats
def test_a_killed_collector_leaves_names(opening):
    with exact.watching(*exact_jit(f"{opening} load 1 kept burn 1 100 wait")) as collector:
        collector.stdout.readline()
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(symbol="kept"))
        collector.kill()
        collector.finish(status=-signal.SIGKILL)
    profile = report(whole=False)
    assert not profile.complete and profile.samples(symbol="kept")
    assert not profile.select(image="[anon]")


@both_formats
def test_attaching_to_a_jit_that_already_runs(opening):
    with Background(
        *exact_jit(f"{opening} load 1 old wait burn 1 100 load 2 new burn 2 200")
    ) as target:
        with exact.watching("-p", target.stdout.readline().strip()) as collector:
            target.finish()
            collector.finish()
    all_named().assert_faults_by("symbol", {"old": 100, "new": 200})


def test_a_child_has_names_of_its_own():
    exact.record(*exact_jit(f"{DUMP} load 1 parent burn 1 100 fork {DUMP} load 1 child burn 1 200"))
    all_named().assert_faults_by("symbol", {"parent": 100, "child": 200})
    profile = report(by="pid,symbol")
    assert profile.values("pid", symbol="parent").isdisjoint(profile.values("pid", symbol="child"))


@both_formats
def test_descendants_keep_the_names_from_before_their_fork(opening):
    orders = f"{opening} load 1 first load 2 second fork burn 1 100 fork fork burn 2 200"
    exact.record(*exact_jit(orders))
    all_named().assert_faults_by("symbol", {"first": 100, "second": 200})


@both_formats
def test_a_parents_later_names_are_not_the_childs(opening):
    exact.record(*exact_jit(f"{opening} load 1 before race 1 after burn 1 100"))
    assert not report().select(symbol="after")
    if opening == DUMP:  # A perf map has no times, so it may leave both names in doubt.
        all_named().assert_faults(100, symbol="before")


def test_a_child_may_go_on_writing_to_its_parents_jitdump():
    exact.record(*exact_jit(f"{DUMP} load 1 parent fork burn 1 100 load 1 child burn 1 200"))
    all_named().assert_faults_by("symbol", {"parent": 100, "child": 200})


def test_attaching_to_a_child_finds_its_parents_jitdump():
    exact.build("jit.c")
    orders = f"{DUMP} load 1 before wait race 1 after wait burn 1 100"
    with Background("./jit", *orders.split()) as parent:
        parent.stdout.readline()
        time.sleep(0.05)  # The kernel gives the time of a fork in ticks.
        with exact.watching("--pid", parent.order()) as collector:
            parent.finish()
            collector.finish()
    all_named().assert_faults(100, symbol="before")


def test_a_preallocated_jitdump():
    exact.build("jit.c")
    orders = f"{DUMP} reserve load 1 first wait burn 1 100 wait load 1 second burn 1 200"
    with Background("./jit", *orders.split()) as process:
        with exact.watching("--pid", int(process.stdout.readline())) as collector:
            process.order()
            time.sleep(0.2)  # Usually, hotbin has now seen the zeroes after the first record.
            process.finish()
            assert "jitdump" not in collector.finish()
    all_named().assert_faults_by("symbol", {"first": 100, "second": 200})


@both_formats
def test_names_end_at_an_exec(opening):
    orders = f"{opening} load 1 before burn 1 100 exec write 1 protect 1 burn 1 200"
    exact.record(*exact_jit(orders))
    profile = report()
    assert (profile.samples(image="[jit]"), profile.samples(image="[anon]")) == (100, 200)


@both_formats
def test_each_rotated_session_has_the_names(opening):
    record(*jit(f"{opening} load 1 steady burn 1 500"), options=("--rotate", 0.1))
    names = [name for name in os.listdir("hotbin_data") if name != "current"]
    counts = [all_named(f"session:{name}").samples(symbol="steady") for name in names]
    assert sum(map(bool, counts)) >= 2
    all_named("session:*").assert_burned(500, symbol="steady")


def test_unnamed_code_is_kept_apart_by_process_with_a_hint():
    exact.record(*exact_jit("write 1 protect 1 burn 1 100 fork burn 1 100"))
    assert len(report(by="pid,image").values("pid", image="[anon]")) == 2
    assert "--jit" in hotbin("report", "-l").stderr


HOT_JS = """function hot(n) {
  let s = 0;
  for (let i = 0; i < n; i++)
    s = (s * 31 + i) | 0;
  return s;
}
for (const end = process.cpuUsage().user + 4e5; process.cpuUsage().user < end;) hot(200000);
"""


def hottest(profile, word):
    rows = [row for row in profile.rows if word in (row["symbol"] or "")]
    assert sum(row["samples"] for row in rows) > 0.3 * profile.samples(), profile
    return rows


def test_node_with_a_perf_map():
    require_tools("node")
    Path("hot.js").write_text(HOT_JS)
    record(*script("node --perf-basic-prof --no-turbo-inlining hot.js"))
    hottest(report(), "hot ")


@pytest.mark.parametrize("name", ["hot.js", "with space \N{GREEK SMALL LETTER LAMDA}.js"])
def test_node_with_a_jitdump_has_lines(name):
    """V8 frees a name that is not plain Latin-1 before it writes it."""
    require_tools("node")
    Path(name).write_text(HOT_JS)
    record("node", "--perf-prof", "--no-turbo-inlining", name)
    rows = hottest(report(by="symbol,line"), "hot ")
    path = Path(name).absolute()
    assert {row["line"].rpartition(":")[0] for row in rows if row["line"]} == {str(path)}
    in_loop = sum(row["samples"] for row in rows if row["line"] in (f"{path}:3", f"{path}:4"))
    assert in_loop > 0.8 * sum(row["samples"] for row in rows)


def test_lli_has_names_and_lines():
    require_tools("clang", "lli")
    needs.lli_jitdump.require()
    Path("hot.c").write_text(
        "volatile unsigned sum;\n"
        "void hot(void) {\n"
        "  sum = 1;\n"
        "  for (unsigned i = 0; i < 100000000; i++) sum += i;\n"
        "  sum = 2;\n"
        "}\n"
        "int main(void) { hot(); }\n"
    )
    run("clang", "-g", "-c", "-emit-llvm", "hot.c")
    record("env", f"JITDUMPDIR={Path.cwd()}", "lli", "-jit-kind=mcjit", "hot.bc")
    best = hottest(report(by="symbol,line"), "hot")[0]
    assert Path(best["line"]).name == "hot.c:4"
