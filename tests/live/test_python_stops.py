# SPDX-License-Identifier: GPL-3.0-or-later
"""Without BPF, --jit stops Python's threads. That must change neither shares nor the program."""

import re
import signal
import sys
from pathlib import Path

import pytest
from harness import needs, ordinary_user, record, report, require_sampling, require_tools
from harness.attaching import Background, wait_until, watching
from harness.python_scenes import SAMPLING, play
from harness.stacks import Stacks

pytestmark = [needs.unwinding.mark, needs.ptrace.mark]

STOPS = "-g", "--capture=perf", "--jit"
USER_TIME = "-e", "cpu-clock:u", "-F", 2000
PRELUDE = """
import os, signal, sys, threading, time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000): pass
def is_traced():
    return "TracerPid:\\t0" not in open("/proc/self/status").read()
while not is_traced(): time.sleep(0.005)
"""


def stopped(script, **options):
    return record(
        sys.executable, "-c", PRELUDE + script, options=STOPS, sampling=SAMPLING, **options
    )


def status_of(pid, name):
    return re.search(rf"{name}:\t(\w+)", Path(f"/proc/{pid}/status").read_text())[1]


def colours():
    """The shares of all samples that are under the code of those names."""
    files = report("--show-frames=py::<module>:red,py::<module>:blue", by="function")
    counts = (files.samples(function=f"py::<module>:{name}") for name in ("red", "blue"))
    return [count / files.samples() for count in counts]


@pytest.mark.threaded
def test_shares_stay_right_at_a_higher_rate_for_an_ordinary_user():
    sampling = "-e", "cpu-clock:u", "-F", 4000
    scenes = "shares", "leave"
    play([sys.executable], "spin", *scenes, options=STOPS, sampling=sampling, user=ordinary_user())
    red, blue = colours()
    assert red / (red + blue) == pytest.approx(0.75, abs=0.07)
    assert red + blue > 0.9


def test_shares_stay_right_for_a_program_that_repeats_at_the_rate_of_the_stops():
    play([sys.executable], "spin", "in_step", "leave", options=STOPS, sampling=USER_TIME)
    red, blue = colours()
    assert red / (red + blue) == pytest.approx(0.5, abs=0.1)
    assert red + blue > 0.9


def test_a_recording_begins_only_when_the_threads_are_traced():
    require_sampling()
    require_tools("strace")
    slow_ptrace = "strace", "-f", "-o", "/dev/null", "-e", "inject=ptrace:delay_enter=300ms"
    under = *slow_ptrace, "-E", "ASAN_OPTIONS=detect_leaks=0"
    with Background(sys.executable, "-uc", "print(); input()") as program:
        program.stdout.readline()
        with watching("--pid", program.pid, *STOPS, sampling=USER_TIME, under=under):
            assert status_of(program.pid, "TracerPid") != "0"


def test_short_threads_are_seen_from_start_to_end():
    play([sys.executable], "spin", "short_threads", "leave", options=STOPS, sampling=USER_TIME)
    red, blue = colours()
    assert red / (red + blue) == pytest.approx(0.5, abs=0.12)
    assert red + blue > 0.6


def test_time_with_the_signal_blocked_goes_to_no_other_function():
    played = play([sys.executable], "spin", "masked", options=STOPS, sampling=USER_TIME)
    assert "a thread blocks SIGURG" in played.messages
    red, blue = colours()
    assert blue == 0 and 0 < red < 0.2


def test_a_stop_that_had_to_wait_is_not_taken_where_it_arrives():
    """The scene unblocks only once, because a timer can also truly fire at that place."""
    played = play([sys.executable], "spin", "masked_once", options=STOPS, sampling=USER_TIME)
    assert "a thread blocks SIGURG" in played.messages
    assert Stacks().matching(".*py::<module>:red.*")
    assert not Stacks().matching(".*py::pthread_sigmask.*;(syscall|pthread_sigmask)")


@pytest.mark.threaded
def test_signals_and_the_exit_status_get_through():
    script = """
got = []
for number in signal.SIGUSR1, signal.SIGURG:
    signal.signal(number, lambda number, _: got.append(number))
def work():
    for _ in range(10):
        spin(0.005)
started = [threading.Thread(target=work) for _ in range(3)]
for thread in started: thread.start()
for number in [signal.SIGUSR1, signal.SIGURG] * 5:
    signal.raise_signal(number)
    spin(0.005)
for thread in started: thread.join()
print(got == [signal.SIGUSR1, signal.SIGURG] * 5)
sys.exit(7)"""
    assert stopped(script, status=7).stdout == "True\n"
    assert Stacks().matching(".*py::work:.*py::spin:.*")
    stopped("os.kill(os.getpid(), signal.SIGTERM)", status=128 + signal.SIGTERM)


def test_no_system_call_is_interrupted():
    script = """
import ctypes, select
poll, libc, events = select.epoll(), ctypes.CDLL(None), ctypes.create_string_buffer(16)
print({spin(0.0007) or libc.epoll_pwait(poll.fileno(), events, 1, 1, None) for _ in range(150)})"""
    assert stopped(script).stdout == "{0}\n"


def test_a_program_that_is_started_by_exec_is_not_traced():
    script = "spin(0.02); os.execlp('sh', 'sh', '-c', 'sleep 0.1; grep TracerPid /proc/$$/status')"
    assert stopped(script).stdout.split() == ["TracerPid:", "0"]


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
def test_job_control_works_and_the_program_outlives_the_collector(end):
    script = PRELUDE + "print(flush=True)\nwhile is_traced(): spin(0.01)\nspin(0.02)"
    with Background(sys.executable, "-c", script) as program:
        with watching("--pid", program.pid, *STOPS, sampling=SAMPLING) as collector:
            program.stdout.readline()
            program.send_signal(signal.SIGSTOP)

            def is_still(readings=[]):
                readings.append(Path(f"/proc/{program.pid}/schedstat").read_text())
                return len(set(readings[-20:])) == 1 and len(readings) > 20

            wait_until(lambda: is_still() and status_of(program.pid, "State") in "tT")
            program.send_signal(signal.SIGCONT)
            collector.finish(end, status=-end if end == signal.SIGKILL else 0)
        program.finish()


def test_a_process_that_is_traced_already():
    script = "import ctypes; ctypes.CDLL(None).ptrace(0, 0, 0, 0); print(flush=True); input()"
    with Background(sys.executable, "-c", script) as program:
        program.stdout.readline()
        said = record(options=[*STOPS, "--pid", program.pid, "--duration", 0.2]).stderr
    assert "is being traced already, or this user may not trace it" in said


def test_more_threads_than_the_limit():
    needs.many_descriptors.require()
    script = """
threading.stack_size(1 << 16)
go = threading.Event()
for _ in range(520): threading.Thread(target=go.wait).start()
spin(0.05)
go.set()"""
    assert "a process has over 512 threads" in stopped(script).stderr
    assert Stacks().matching(".*py::spin:.*")
