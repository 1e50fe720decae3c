# SPDX-License-Identifier: GPL-3.0-or-later
"""record --wall, held against the clocks of the programs that it records."""

import os
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import build, hotbin, needs, ordinary_user, record, report, require_tools
from harness.attaching import Background, wait_until, watching
from harness.driver import Hotbin
from harness.stacks import MAIN

pytestmark = needs.unwinding.mark

MILLISECONDS = 400
NO_STACK = "[no stack]"


@pytest.fixture(params=["bpf", "perf", "user"])
def user(request):
    """Root with BPF, whoever runs the tests without it, and an ordinary user."""
    if request.param == "user":
        return ordinary_user()
    if request.param == "bpf":
        needs.bpf_waits.require()
    chosen = Hotbin()
    chosen.capture = [f"--capture={request.param}"]
    return chosen


def has_bpf(user):
    return "--capture=bpf" in user.capture


def within_5_percent(milliseconds):
    return pytest.approx(milliseconds, rel=0.05)


class Times:
    """A session's milliseconds, by thread and state, and by stack."""

    def __init__(self, *selection):
        self.selection = selection
        self.profile = report(*selection, by="pid,tid,comm,state", whole=not selection)
        self.duration = self.profile.duration / 1e6

        # A recording of the system also has other tests' stacks, which may fill the ring.
        is_shared = any(word.startswith(("tgid:", "image:")) for word in selection)
        assert is_shared or self.profile.totals["lost"] == 0
        assert self.profile.period() == 1_000_000 * self.profile.samples()

    def of(self, **wanted):
        return self.profile.samples(**wanted)

    def assert_lifetime(self, milliseconds, elapsed):
        """A program's clock misses its start and its exit, which are long on a busy machine."""
        assert 0.95 * elapsed <= milliseconds <= max(1.05 * elapsed, self.duration + 2)

    def stacks(self, *more):
        folded = hotbin("export", "--format=folded", "--no-inline", *self.selection, *more).stdout
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        return Counter({stack.split(";", 1)[1]: int(count) for stack, count in lines})

    def under(self, function, *more):
        """Only whole stacks count."""
        whole = re.compile(f"{MAIN};{function}(;.*)?")
        return sum(n for stack, n in self.stacks(*more).items() if whole.fullmatch(stack))


def play(user, *steps, flags=(), options=()):
    """Returns each step's elapsed time, CPU time and wait for a CPU, by the program's clocks."""
    program = build("waits.c", *flags)
    printed = user.record(program, *steps, options=["--wall", *options], sampling=()).stdout
    lines = map(str.split, printed.splitlines())
    return {kind: tuple(map(float, times)) for kind, *times in lines}


def test_long_waits_have_their_time_and_their_stacks(user):
    kinds = "sleep", "mutex", "pipe", "epoll"
    own = play(user, *(word for kind in kinds for word in (kind, MILLISECONDS)))
    times = Times()
    for kind in kinds:
        blocked = times.under(f"wait_on_{kind}", "state:blocked")
        assert 0.95 * (MILLISECONDS - own[kind][2]) <= blocked <= own[kind][0] + 2, kind
        assert not has_bpf(user) or times.under(f"wait_on_{kind}") == within_5_percent(own[kind][0])
    assert 0.95 * MILLISECONDS <= times.of(comm="holder", state="blocked") <= own["mutex"][0] + 4
    times.assert_lifetime(times.of(tid=main_thread(times)), sum(step[0] for step in own.values()))


@needs.x86_64.mark
@pytest.mark.parametrize("user", ["bpf"], indirect=True)
def test_a_thread_that_has_not_run_yet_has_a_whole_stack(user):
    needs.libc_debug_file.require()
    play(user, "new_threads", MILLISECONDS, options=["-F", 5000])
    folded = hotbin("export", "--format=folded", "--no-inline", "state:preempted").stdout
    assert re.search(r"^waits;_*clone3?[; ]", folded, re.MULTILINE)
    assert not re.search(r"\[truncated\];_*clone3?[; ]", folded)


def main_thread(times):
    return min(times.profile.values("pid", comm="waits"))


def play_one(user, kind):
    """Returns the elapsed time, the CPU time, and the most that the thread can have run.

    Its CPU clock stops while a hypervisor has taken the CPU, and the thread is still running then.
    """

    def stolen():
        return 1000 * int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")

    before = stolen()
    elapsed, cpu, _ = play(user, kind, 2 * MILLISECONDS)[kind]
    return elapsed, cpu, cpu + stolen() - before


@pytest.mark.parametrize("kind", ["naps", "disk"])
def test_thousands_of_short_waits_add_up(user, kind):
    elapsed, cpu, on_cpu = play_one(user, kind)
    times = Times()
    times.assert_lifetime(times.of(), elapsed)

    # The thread's CPU clock starts at each wake-up, and so includes the time that a CPU takes to
    # leave its idle state. The context switch comes after that.
    assert cpu / 5 < times.of(state="running") < on_cpu + 0.05 * elapsed
    if has_bpf(user):
        assert times.under(f"wait_on_{kind}") == within_5_percent(elapsed)
    else:
        times.assert_lifetime(times.under(f"wait_on_{kind}") + times.stacks()[NO_STACK], elapsed)


@pytest.mark.parametrize("user", ["bpf"], indirect=True)
def test_no_sleep_counts_as_running(user):
    """Some kernels leave a few switches a second unreported, so this makes thousands."""
    play(user, "crowd", 4 * MILLISECONDS)
    profile = report(by="tid,comm,state")
    assert len(profile.values("tid", comm="sleeper")) == 2000
    running = profile.values("samples", comm="sleeper", state="running")
    assert max(running, default=0) < MILLISECONDS / 2


def test_two_processes_on_one_cpu(user):
    elapsed, cpu, on_cpu = play_one(user, "cpu")
    times = Times()
    first = main_thread(times)
    room = 0.05 * elapsed
    assert cpu - room <= times.of(tid=first, state="running") <= on_cpu + room
    preempted = times.of(tid=first, state="preempted")
    assert elapsed - on_cpu - room <= preempted <= times.duration - cpu + room
    assert times.under("wait_on_cpu", f"tid:{first}", "state:running") > 0.9 * cpu
    if has_bpf(user):
        assert times.under("wait_on_cpu", f"tid:{first}") == within_5_percent(elapsed)
    else:
        assert set(times.stacks("state:preempted")) == {NO_STACK}
        assert "as root" in hotbin("report").stderr


def test_kernel_frames_are_on_top_where_they_are_allowed(user):
    queued = play(user, "sleep", 1200, "pipe", 200)["pipe"][2]
    stacks = Times().stacks("state:blocked")
    sees_kernel = not user.identity and needs.root.is_met() and needs.kernel_addresses.is_met()
    for function, kernel in ("wait_on_sleep", "hrtimer_nanosleep"), ("wait_on_pipe", "pipe_read"):
        # A snapshot and BPF must agree on the frames, or this would be only part of the wait.
        stack, count = Counter({k: n for k, n in stacks.items() if function in k}).most_common(1)[0]
        assert stack.endswith(kernel) == sees_kernel
        assert count >= 0.9 * (1200 if function == "wait_on_sleep" else 200 - queued)


def sleeper(user):
    """A process that is asleep in wait_on_input() when this returns."""
    process = Background(build("waits.c"), "input", 0, **user.identity)
    process.stdout.readline()
    wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
    return process


def attach(user, target, *options):
    user.require_sampling()
    return watching("--wall", "--pid", target.pid, *options, sampling=(), user=user)


def assert_asleep_throughout(times, pid):
    assert (
        times.of(pid=pid) == times.of(pid=pid, state="blocked") == within_5_percent(times.duration)
    )
    assert times.under("wait_on_input", f"tgid:{pid}") == times.of(pid=pid)


def test_a_thread_that_is_asleep_before_and_after(user):
    with sleeper(user) as target, attach(user, target, "--duration=0.6") as collector:
        collector.finish()
        switches = re.findall(r"ctxt_switches:.*", Path(f"/proc/{target.pid}/status").read_text())
        with attach(user, target, "--duration=0.1", "-d", "hotbin_data", "--append") as again:
            again.finish()
        assert switches == re.findall(
            r"ctxt_switches:.*", Path(f"/proc/{target.pid}/status").read_text()
        )
    assert_asleep_throughout(Times(), target.pid)


def test_a_wait_across_rotations(user):
    with sleeper(user) as target, attach(
        user, target, "--rotate=0.6", "--duration=1.8"
    ) as collector:
        collector.finish()
    sessions = sorted(Path("hotbin_data").glob("2*"))
    assert len(sessions) == 3
    for session in sessions:
        assert_asleep_throughout(Times(f"session:{session.name}"), target.pid)


def test_a_pause_is_left_out(user):
    with sleeper(user) as target, attach(user, target, "--delay=0.2") as collector:
        time.sleep(0.6)
        for said, seconds in ("paused", 0.5), ("resumed", 0.4):
            collector.send_signal(signal.SIGUSR1)
            assert said in collector.stderr.readline()
            time.sleep(seconds)
        collector.finish(signal.SIGINT)
    assert_asleep_throughout(Times(), target.pid)


def test_threads_that_start_during_a_delay_are_found(user):
    play(user, "pipe", 1000, options=["--delay=0.3", "--duration=0.4"])
    times = Times()
    assert times.of(comm="writer") == within_5_percent(times.duration)
    assert times.under("wait_on_pipe") == within_5_percent(times.duration)


def test_a_killed_collector_has_saved_the_wait_so_far(user):
    with sleeper(user) as target, attach(user, target) as collector:
        empty = os.path.getsize("hotbin_data/current")
        wait_until(lambda: os.path.getsize("hotbin_data/current") > empty)
        collector.kill()
    times = Times("session:current")
    assert times.duration >= 1000 and not times.profile.complete
    assert_asleep_throughout(times, target.pid)


def test_the_system(capture):
    needs.system_wide.require()
    if capture == "bpf":
        needs.bpf_waits.require()
    with sleeper(Hotbin()) as target:
        other = build("waits.c", name="other")
        said = record(other, "pipe", 800, options=["--wall", "-s"], sampling=())
    times = Times(f"tgid:{target.pid}")
    assert_asleep_throughout(times, target.pid)
    queued = float(said.stdout.split()[-1])
    assert Times("image:*").of(comm="other", state="blocked") >= 0.95 * (800 - queued)


def test_a_thread_that_sleeps_until_it_is_killed_has_its_name(capture):
    needs.system_wide.require()
    if capture == "bpf":
        needs.bpf_waits.require()
    with Background(build("waits.c"), "mutex", 400_000) as target:
        tasks = Path(f"/proc/{target.pid}/task")
        wait_until(lambda: "holder\n" in [name.read_text() for name in tasks.glob("*/comm")])
        script = f"sleep 0.1; kill {target.pid}; sleep 0.05"
        record("sh", "-c", script, options=["--wall", "-s"], sampling=())
    assert Times(f"tgid:{target.pid}").profile.values("comm") == {"waits", "holder"}


def test_a_cgroup_counts_from_joining_it(capture, group):
    if capture == "bpf":
        needs.bpf_waits.require()
    program = build("waits.c")
    joins = (
        f"{program} sleep 300; echo $$ > {group}/cgroup.procs; exec {program} sleep {MILLISECONDS}"
    )
    with sleeper(Hotbin()) as member, Background("cat") as outsider:
        (group / "cgroup.procs").write_text(str(member.pid))
        said = record("sh", "-c", joins, options=["--wall", "--cgroup", group], sampling=())
    times = Times(f"cgroup:*{group.name}")
    assert times.of() == Times().of() and not times.of(pid=outsider.pid)
    assert_asleep_throughout(times, member.pid)
    assert times.under("wait_on_sleep") == within_5_percent(float(said.stdout.split()[-3]))


def test_an_exec_by_another_thread_than_the_main_one(user):
    Path("swap.c").write_text(
        "#include <pthread.h>\n#include <unistd.h>\n"
        "void *swap(void *v) { usleep(200000); execv(*(char **)v, v); return v; }\n"
        "int main(int n, char **v) { pthread_t t; pthread_create(&t, 0, swap, v + 1); pause(); }"
    )
    command = build(Path("swap.c").absolute()), build("waits.c"), "sleep", 600
    slept = float(user.record(*command, options=["--wall"], sampling=()).stdout.split()[1])
    times = Times()
    assert times.under("wait_on_sleep") == within_5_percent(slept)

    # Two threads lived until the exec, and one afterwards.
    assert 0.95 * 2 * 200 <= times.of() - slept <= 2 * (times.duration - slept) + 10


def test_lost_switch_records_are_reported_and_the_states_are_found_again():
    """The sleep begins while the collector is stopped and its rings are full."""
    needs.lost_counts.require()
    script = """kill -STOP $PPID; "$0" counted_naps 7000
        "$0" sleep 2500 & sleep 0.1; kill -CONT $PPID; wait"""
    pinned = "taskset", "-c", min(os.sched_getaffinity(0))
    options = "--wall", "--capture=perf", "--stack-size=2048", "-F", 500
    said = record(
        *pinned, "sh", "-c", script, build("waits.c"), options=options, sampling=()
    ).stderr
    assert "context switches were lost" in said
    folded = hotbin("export", "--format=folded", "state:blocked").stdout
    assert 2 * sum(map(int, re.findall(r"wait_on_sleep.* (\d+)$", folded, re.M))) > 1000


def test_threads_that_end_while_bpfs_ring_is_full_do_not_live_on():
    """Large and then small stacks fill the ring. Later tasks reuse the first ones' addresses."""
    needs.bpf_waits.require()
    large = build("large_stacks.c", "-DFRAME_BYTES=1500000")
    script = f"""for i in $(seq 10); do "$0" sleep 1500 & done; sleep 1.1; kill -STOP $PPID
        {large} main 1 touched 40; "$1" counted_naps 10000; wait
        for i in $(seq 50); do sleep 0.3 & done; kill -CONT $PPID; wait"""
    programs = build("waits.c", name="early"), build("waits.c")
    options = "--wall", "--capture=bpf", "-F", 5000
    printed = record("sh", "-c", script, *programs, options=options, sampling=()).stdout
    slept = sum(float(line.split()[1]) for line in printed.splitlines() if "sleep" in line)
    profile = report(by="comm", whole=False)
    assert profile.totals["lost"] > 0
    assert profile.period(comm="early") / 1e6 == within_5_percent(slept)


@pytest.mark.parametrize("targets", [(), ("-s",)], ids=["command", "system"])
def test_a_program_from_which_the_kernel_detaches(capture, targets):
    needs.root.require()
    needs.ordinary_user.require()
    needs.system_wide.require()
    require_tools("setpriv")
    if capture == "bpf":
        needs.bpf_waits.require()
    os.chmod(build("waits.c", name="secret"), 0o711)
    command = "setpriv", f"--reuid={needs.NOBODY}", "sh", "-c", "./secret sleep 400; true"
    said = record(*command, options=["--wall", *targets], sampling=()).stderr
    found = report(by="comm", whole=False).samples(comm="secret")
    assert ("secret and its children are not recorded" in said) == (not targets)
    assert found >= 400 if targets else found < 20


def test_a_recording_that_mostly_waited_names_the_option():
    program = build("waits.c")
    assert re.search("mostly waited.*--wall", record(program, "sleep", 300).stderr)
    assert (
        "mostly waited" not in record(program, "sleep", 300, options=["--wall"], sampling=()).stderr
    )
    busy = record(program, "nothing", 300)
    _, elapsed, cpu, _ = busy.stdout.split()
    assert "--wall" not in busy.stderr or float(cpu) < 0.7 * float(elapsed)
