# SPDX-License-Identifier: GPL-3.0-or-later
"""--filter keeps the samples in one image or function, and counts the others."""

import signal

import pytest
from harness import exact, report
from harness.attaching import FAULTS, puppet, watching


@pytest.mark.parametrize("image", ["libhot", "libhot.so", "libhot.so.1.2", "*hot*", "./libhot.so"])
def test_every_way_to_name_a_library(image, scratch):
    library = exact.build_library(name="libhot.so.1.2")
    (scratch / "libhot.so").symlink_to(library)
    other = exact.build_library("-DHOT=other", name="libcold.so")
    exact.record(exact.build("loader.c"), other, 20, library, 40, options=["--filter", image])

    profile = report()
    assert profile.values("image") == {library}
    profile.assert_faults(40, symbol="alpha")
    assert profile.totals["filtered"]


@pytest.mark.parametrize("symbol, kept", [("", {"alpha", "beta"}), (":beta", {"beta"})])
def test_a_library_whose_data_mappings_are_executable_too(symbol, kept):
    library = exact.build_library("-Wl,-z,noseparate-code,-z,max-page-size=0x10000,-z,relro")
    exact.record(
        exact.build("loader.c"), "exec-all", library, "40,40", options=[f"--filter=libhot{symbol}"]
    )

    profile = report()
    assert profile.values("symbol") & {"alpha", "beta"} == kept
    for name in kept:
        profile.assert_faults(40, image=library, symbol=name)


def test_a_library_is_followed_in_each_process_also_when_loaded_later():
    library = exact.build_library()
    exact.build("puppet.c")
    with puppet() as early, puppet() as late:
        early.order("load", library)
        with exact.watching("-p", f"{early.pid},{late.pid}", "--filter=libhot:alpha") as collector:
            late.order("alpha", 40)
            late.order("load", exact.build_library(name="libfirst.so"))
            late.order("load", library)
            for target in early, late:
                target.order("run", 40)
            collector.finish(signal.SIGINT)

    profile = report(by="pid,image")
    assert profile.values("image") == {library}
    for target in early, late:
        profile.assert_faults(40, pid=target.pid)


@pytest.mark.parametrize("wanted, missing", [("libnone", "image"), ("puppet:none", "function")])
def test_a_filter_that_matches_nothing_says_so_and_counts_every_sample(wanted, missing):
    with puppet() as target:
        with watching("-p", target.pid, "--filter", wanted, sampling=FAULTS) as collector:
            target.order("faults", 1000)
            assert f"no sample fell in that {missing}" in collector.finish(signal.SIGINT)
    totals = report().totals
    assert totals["samples"] == 0 and 1000 <= totals["filtered"] < 1050
