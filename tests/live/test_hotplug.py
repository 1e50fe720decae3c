# SPDX-License-Identifier: GPL-3.0-or-later
"""CPUs that come online, by a made-up list of online CPUs in a private mount namespace."""

import os
from pathlib import Path

import pytest
from harness import build, needs, report, require_sampling, run
from harness.places import HOTBIN

ONLINE = "/sys/devices/system/cpu/online"
FAULTS = ("-e", "page-faults:u:period=1")


def record_with_late_cpu(*options):
    """The last CPU seems to come online after the start, and then takes 1000 faults."""
    needs.mount_namespaces.require()
    needs.two_cpus.require()
    require_sampling("kernel")
    *others, late = sorted(os.sched_getaffinity(0))
    Path("online").write_text(",".join(map(str, others)) + "\n")

    # The file is overwritten in place, so that it is never seen empty.
    script = f"""
        echo {",".join(map(str, [*others, late]))} 1<>online
        until "$1" report 2>&1 | grep -q 'CPU {late} came online'; do kill -0 $PPID; sleep 0.2; done
        taskset -c {late} "$2" 0 1000
    """
    mount = f'mount --bind online {ONLINE}; exec "$@"'
    command = "sh", "-ec", script, "sh", HOTBIN, build("faults.c")
    private = "unshare", "--mount", "sh", "-ec", mount, "sh"
    return run(*private, HOTBIN, "record", *FAULTS, *options, *command).stderr, late


@pytest.mark.parametrize("options", [(), ("--system-wide",)], ids=str)
def test_a_cpu_that_comes_online_is_sampled(options):
    said, late = record_with_late_cpu(*options)
    assert f"CPU {late} came online during the recording, and was sampled" in said
    profile = report(by="cpu,image,symbol", whole=False)
    samples = profile.samples(cpu=late, image=os.path.abspath("faults"), symbol="touch")

    # The whole system's faults may overflow a ring.
    assert samples > 0 if options else samples == 1000
