# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives every test a directory of its own, and fails it on a sanitizer's report or on a skip that
is not expected. Reruns a timed test that was disturbed, and counts the reruns.
"""

import collections
import itertools
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

pytest.register_assert_rewrite("harness")

from harness import needs  # noqa: E402
from harness.driver import Hotbin  # noqa: E402
from harness.needs import objection_to_skip  # noqa: E402
from harness.page import blank, browser  # noqa: E402, F401
from harness.profile import Disturbed  # noqa: E402

MAX_RUNS = 3

SANITIZERS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "allocator_may_return_null=1:atexit_sleep_ms=0",
}


def pytest_addoption(parser):
    parser.addoption(
        "--thin", action="store_true", help="run only every third case of each end-to-end test"
    )


def pytest_collection_modifyitems(config, items):
    """Every function keeps its first case. A step of three mixes parameters that alternate.

    Cases that only run more JavaScript are dropped, since they tell a sanitizer nothing.
    """
    if not config.getoption("thin"):
        return
    cases = collections.defaultdict(itertools.count)
    kept, dropped = [], []
    for item in items:
        index = next(cases[item.nodeid.partition("[")[0]])
        is_skipped = index % 3 and item.path.parent.name == "live"
        is_script = item.path.name == "test_html.py" or "[firefox" in item.name
        (dropped if is_skipped or is_script else kept).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_configure():
    """A shell's `&` leaves these ignored, which every test's commands would inherit."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def scratch(request, monkeypatch):
    """The working directory. Unlike pytest's tmp_path, an ordinary user can use it too."""
    root = Path(tempfile.mkdtemp(prefix="hotbin-")).resolve()
    root.chmod(0o755)
    for name in "work", "reports":
        (root / name).mkdir()
        (root / name).chmod(0o777 if os.geteuid() == 0 else 0o700)

    for name, options in SANITIZERS.items():
        monkeypatch.setenv(name, f"{options}:log_path={root}/reports/sanitizer")
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.chdir(root / "work")
    request.node.sanitizer_reports = root / "reports"
    yield root / "work"
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture(params=["perf", "bpf"])
def capture(request, monkeypatch):
    """Runs a test under each way of copying stacks."""
    if request.param == "bpf":
        needs.bpf_capture.require()
    monkeypatch.setattr(Hotbin, "capture", [f"--capture={request.param}"])
    return request.param


@pytest.fixture
def group(scratch):
    """A new cgroup's directory. It lies in our own, so the limits on us hold for it too."""
    needs.system_wide.require()
    needs.cgroups.require()
    top = needs.own_cgroup() / scratch.parent.name
    top.mkdir()
    yield top
    for path, _, _ in os.walk(top, topdown=False):
        os.rmdir(path)


def pytest_runtest_protocol(item, nextitem):
    """A burner's clock also counts the interrupts that another test causes on its CPU."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for runs in range(1, MAX_RUNS + 1):
        item.disturbance = None
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        if not item.disturbance or runs == MAX_RUNS:
            break
        item.user_properties.append(("rerun", item.disturbance))
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def fail_unexpected_skip(report):
    if not report.skipped:
        return
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "an expected failure"
    objection = objection_to_skip(reason.removeprefix("Skipped: "))
    if objection:
        report.outcome = "failed"
        report.longrepr = objection
        vars(report).pop("wasxfail", None)  # With it, pytest would still exit with status 0.


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    """Sanitizers report to files, which count even if the test expected its command to fail."""
    report = (yield).get_result()
    fail_unexpected_skip(report)
    if call.when != "call":
        return
    texts = [path.read_text(errors="replace") for path in item.sanitizer_reports.iterdir()]
    if any(texts):
        report.outcome = "failed"
        report.longrepr = "\n".join(texts)
    elif call.excinfo and call.excinfo.errisinstance(Disturbed):
        item.disturbance = str(call.excinfo.value).partition(":")[0]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    for reports in list(reporter.stats.values()):
        for report in reports:
            if getattr(report, "when", None) == "call":
                for name, cause in report.user_properties:
                    if name == "rerun":
                        reporter.write_line(f"RERUN {report.nodeid}: {cause}")
    passed, failed, broken, skipped = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error", "skipped")
    )
    reporter.write_line(f"{passed} passed, {failed + broken} failed, {skipped} skipped")
