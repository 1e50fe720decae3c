# SPDX-License-Identifier: GPL-3.0-or-later
"""Files are parsed by a confined helper, and hotbin says so when it cannot confine that."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

from harness import build, exact, needs, report, run
from harness.attaching import FAULTS, wait_until
from harness.needs import NOBODY
from harness.places import BUILD, HOTBIN


def status_of(pid):
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
        return {line.split(":")[0]: line.split()[1:] for line in lines}
    return {}


def working_helper_of(collector):
    """The helper, once it has confined itself."""
    wanted = {"Name": ["hotbin-parse"], "PPid": [str(collector.pid)], "Seccomp": ["2"]}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        status = status_of(pid)
        if all(status.get(key) == value for key, value in wanted.items()):
            return int(pid) if status["NoNewPrivs"] == ["1"] else None
    return None


def await_helper_of(collector):
    wait_until(lambda: working_helper_of(collector))
    return working_helper_of(collector)


def record_without(*calls):
    needs.root.require()
    needs.seccomp.require()
    needs.sampling["user"].require()
    prefix = [word for call in calls for word in (build("deny.c"), call)]
    return run(*prefix, HOTBIN, "record", *FAULTS, exact.build("burn.c"), 30, 60).stderr


def test_the_collector_links_no_parser_of_elf():
    needed = run("readelf", "--dynamic", BUILD / "hotbin-collect").stdout
    assert "libc.so" in needed
    assert not [name for name in ("libelf", "libdw", "liblzma") if name in needed]


def test_the_helper_has_no_privileges():
    needs.seccomp.require()
    needs.ordinary_user.require()
    with exact.start_recording("cat") as collector:
        status = status_of(await_helper_of(collector))
        assert "0" not in status["Uid"]
        assert int(status["CapPrm"][0], 16) == 0
        if os.geteuid() == 0:
            assert "0" not in status["Gid"] + status["Groups"]


def test_killing_the_helper_costs_nothing():
    needs.seccomp.require()
    script = f"read line; exec {exact.build('burn.c')} 30 60"
    with exact.start_recording("sh", "-c", script) as collector:
        os.kill(await_helper_of(collector), signal.SIGKILL)
        _, errors = collector.communicate("\n")
    assert collector.returncode == 0
    assert "parse" not in errors
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60})


def test_root_that_must_stay_root_is_told_once():
    assert record_without("setresuid").count("parses files as root, confined by seccomp") == 1
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60})


def test_the_lack_of_seccomp_is_told_once():
    needs.ordinary_user.require()
    assert record_without("seccomp").count("cannot use seccomp") == 1
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60})


def test_nothing_is_parsed_without_any_confinement():
    assert record_without("setresuid", "seccomp").count("files are not parsed as root") >= 1
    assert "alpha" not in report().values("symbol")
    assert "files are not parsed as root" in run(HOTBIN, "report").stderr


def test_a_ctrl_c_that_is_pending_when_the_helper_starts_costs_nothing(monkeypatch):
    Path("late.c").write_text(
        "#include <signal.h>\n#include <unistd.h>\n"
        f'int main(int n, char **v) {{ raise(SIGINT); execv("{BUILD}/hotbin-parse", v); }}'
    )
    run("cc", "late.c", "-o", "late")
    monkeypatch.setenv("HOTBIN_PARSER", os.path.abspath("late"))
    exact.record(exact.build("burn.c"), 30, 60)
    report().assert_faults(30, symbol="alpha")


def test_a_helper_that_dies_as_it_starts_is_started_again(monkeypatch):
    Path("flaky").write_text(f"#!/bin/sh\n[ -e tried ] && exec {BUILD}/hotbin-parse\necho >tried\n")
    Path("flaky").chmod(0o755)
    monkeypatch.setenv("HOTBIN_PARSER", os.path.abspath("flaky"))
    assert "parser" not in exact.record(exact.build("burn.c"), 30, 60).stderr
    report().assert_faults(30, symbol="alpha")


def test_a_helper_that_never_starts_is_told_once(monkeypatch):
    monkeypatch.setenv("HOTBIN_PARSER", "/bin/false")
    errors = exact.record(exact.build("burn.c"), 30, 60).stderr
    assert errors.count("cannot be named: the parser /bin/false did not start") == 1


def test_a_missing_helper_is_named():
    environment = {**os.environ, "HOTBIN_PARSER": "/nonexistent/parser"}
    errors = exact.record(exact.build("burn.c"), 30, 60, env=environment).stderr
    assert "the parser /nonexistent/parser cannot be run" in errors
    assert report().totals["samples"] >= 90


def record_stripped_copy(debug_mode, owner):
    """The debug file belongs to root. Returns the names in the profile."""
    needs.other_owners.require()
    run("objcopy", "--only-keep-debug", exact.build("burn.c"), "burn.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=burn.debug", exact.build("burn.c"), "burn")
    Path("burn.debug").chmod(debug_mode)
    os.chown("burn", owner, owner)
    exact.record("./burn", 30, 60)
    # Or else the report itself would find the names there.
    Path("burn.debug").unlink()
    return report().values("symbol")


def test_a_worker_gets_only_debug_files_that_the_programs_owner_can_read():
    assert "alpha" in record_stripped_copy(0o644, owner=NOBODY)
    assert "alpha" not in record_stripped_copy(0o600, owner=NOBODY)


def test_a_worker_gets_no_private_debug_file_beside_another_users():
    assert "alpha" in record_stripped_copy(0o600, owner=0)
    Path(".debug").mkdir()
    os.chown(shutil.copy("/bin/true", ".debug/burn.debug"), NOBODY, NOBODY)
    assert "alpha" in record_stripped_copy(0o644, owner=0)
    assert "alpha" not in record_stripped_copy(0o600, owner=0)
