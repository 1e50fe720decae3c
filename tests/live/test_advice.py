# SPDX-License-Identifier: GPL-3.0-or-later
"""A remedy must fit the recording that it is given for."""

import json
from pathlib import Path

import pytest
from harness import build, hotbin, needs, ordinary_user, record, run
from harness.attaching import FAULTS, PARANOIA

RECURSION = """
#include <stdlib.h>
#include <sys/mman.h>
__attribute__((noinline)) void descend(long depth) {
    volatile char frame[64] = {0};
    if (depth) descend(depth - 1);
    else for (int i = 0; i < 500; i++) *(volatile char *)mmap(0, 1, 3, 0x22, -1, 0) = 1;
    frame[0]++;
}
int main(void) { descend(2000); }
"""


def truncation():
    return json.loads(hotbin("report", "--tree", "--format=json").stdout)["truncation"]


def record_recursion(flag, *options):
    run("gcc", "-O1", flag, "-xc", "-", "-o", "deep", input=RECURSION)
    record("./deep", sampling=FAULTS, options=("-g", *options))
    return truncation()["remedy"]


@needs.x86_64.mark
@pytest.mark.usefixtures("capture")
@pytest.mark.parametrize("options", [("--stack-size=8192",), ("--unwind=fp",)], ids=["auto", "fp"])
def test_a_program_with_frame_pointers_is_told_the_kernels_limit(options):
    limit = Path("/proc/sys/kernel/perf_event_max_stack").read_text().strip()
    remedy = record_recursion("-fno-omit-frame-pointer", *options)
    assert remedy == f"raise the sysctl kernel.perf_event_max_stack, which was {limit}"


@needs.x86_64.mark
@pytest.mark.parametrize("size", [8192, 61440])
def test_a_larger_copy_is_advised_only_where_there_is_one(size, capture):
    remedy = record_recursion("-fomit-frame-pointer", f"--stack-size={size}")
    assert "-fno-omit-frame-pointer" in remedy
    assert ("--stack-size" in remedy) == (size < 61440 or capture == "bpf")


@pytest.mark.parametrize("options", [(), ("--jit",)], ids=["without", "with"])
def test_only_a_run_without_jit_is_told_to_use_it(options):
    record(build("anonymous.c"), 1, 30, options=options)
    said = hotbin("report").stderr
    assert "no runtime named" in said and ("--jit" in said) == (not options)


def test_count_claims_nothing_hidden_of_a_clock():
    user = ordinary_user()
    user.require_sampling()
    result = user.run("count", "-e", "cpu-clock", "--format=json", "true")
    assert "kernel" not in result.stderr
    assert not json.loads(result.stdout)["counts"][0]["kernel_hidden"]

    said = user.run("count", "-e", "cpu-clock,page-faults", "true").stderr
    assert ("in the kernel are not counted" in said) == (PARANOIA > 1)
    assert "both user and kernel" in user.run("count", "-e", "cpu-clock:u", "true").stderr


def test_an_ordinary_user_is_not_told_to_record_the_system():
    user = ordinary_user()
    orders = "brief 600\n"
    said = user.record(build("puppet.c"), sampling=("-e", "cpu-clock"), input=orders).stderr
    assert "cover only" in said and ("--system-wide" in said) == (PARANOIA <= 0)


def test_a_fixed_period_is_not_told_to_change_the_frequency():
    said = record("true", sampling=("-e", "page-faults:1000000")).stderr
    assert "shorten the period in -e" in said and "-F" not in said
    assert "a shorter period in -e" in hotbin("report", status=None).stderr
