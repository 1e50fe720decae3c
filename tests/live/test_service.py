# SPDX-License-Identifier: GPL-3.0-or-later
"""The example systemd unit. Its command runs as systemd would run it, but no service is started."""

import contextlib
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest
from harness import build, build_library, hotbin, needs, ordinary_user, report, require_tools, run
from harness.attaching import wait_until
from harness.needs import AS_NOBODY, NOBODY
from harness.places import HOTBIN, PROGRAMS, SOURCE
from harness.processes import TIMEOUT, words

UNIT = (SOURCE / "docs" / "hotbin.service").read_text()
SERVICE_USER = 64123
FOREVER = 1000 * TIMEOUT

# ProtectSystem=strict, for the file systems that hotbin could otherwise write to.
READ_ONLY = """
mount --bind "$0" "$0"
for top in / $(stat -c %m . /tmp); do mount -o remount,bind,ro "$top"; done
exec "$@"
"""


def setting(name):
    return " ".join(re.findall(f"^{name}=(.*)", UNIT.replace("\\\n", ""), re.MULTILINE)).split()


CAPABILITIES = setting("AmbientCapabilities")


def system_calls(names):
    """Expands the groups and exclusions of a SystemCallFilter."""
    calls = set()
    for name in names:
        if name.startswith("~"):
            calls.remove(name[1:])
        elif name.startswith("@"):
            listing = run("systemd-analyze", "syscall-filter", name).stdout
            calls |= system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
        else:
            calls.add(name)
    return calls


@cache
def allowed_calls():
    return ",".join(system_calls(setting("SystemCallFilter")))


def service_command(directory, capabilities):
    """`directory` stands for the unit's StateDirectory and its RuntimeDirectory."""
    needs.service.require()
    needs.system_wide.require()
    needs.no_sanitizer.require()  # LeakSanitizer calls ptrace.
    os.mkdir(directory, 0o700)
    os.chown(directory, SERVICE_USER, SERVICE_USER)
    granted = ",".join("+" + name.removeprefix("CAP_").lower() for name in capabilities)
    return [
        *("unshare", "--mount", "sh", "-ec", READ_ONLY, directory),
        *("setpriv", f"--reuid={SERVICE_USER}", f"--regid={SERVICE_USER}", "--clear-groups"),
        *(f"--inh-caps=-all,{granted}", f"--ambient-caps={granted}", "--no-new-privs"),
        *("env", f"XDG_RUNTIME_DIR={Path(directory).absolute()}"),
        *(build("allow.c", "-lseccomp"), allowed_calls(), ordinary_user().program),
        *(word.replace("/var/lib/hotbin", directory) for word in setting("ExecStart")[1:]),
    ]


@contextlib.contextmanager
def running(*command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words(command), **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


# Each of these is another user's busy process.


@contextlib.contextmanager
def library_user(change):
    library = Path(build_library(name="lib/libhot.so"))
    with running("stdbuf", "-oL", build("loader.c"), library, FOREVER, **AS_NOBODY) as process:
        process.stdout.readline()
        change(library)
        yield process


def private_library():
    return library_user(lambda library: library.chmod(0o600))


def deleted_library():
    return library_user(Path.unlink)


def kernel():
    needs.kernel_addresses.require()
    needs.default_paranoia.require()
    return running("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", **AS_NOBODY)


def python():
    needs.bpf_capture.require()
    return running("/usr/bin/python3", "-c", "def spin():\n while True: pass\nspin()", **AS_NOBODY)


@contextlib.contextmanager
def jvm():
    needs.x86_64.require()
    require_tools("java", "javac")
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", PROGRAMS / "Spinner.java")
    with running("java", "-XX:-UsePerfData", "Spinner", FOREVER, **AS_NOBODY) as process:
        process.stdout.readline()
        yield process


# For each capability, a process and a function of it that has no name without the capability.
USES = {
    "CAP_BPF": (python, ";py::spin:"),
    "CAP_SYS_PTRACE": (jvm, ";Spinner.spin"),
    "CAP_DAC_READ_SEARCH": (private_library, ";alpha"),
    "CAP_CHECKPOINT_RESTORE": (deleted_library, ";alpha"),
    "CAP_SYSLOG": (kernel, ";vfs_read"),
}


def has_sampled(service, directory, pid):
    assert service.poll() is None, service.stdout.read()
    seen = hotbin("report", f"--session-dir={directory}", f"tgid:{pid}", status=None)
    return seen.returncode == 0


def cpu_ticks(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return int(user) + int(system)


def stacks_seen(service, directory, pid):
    """Ends the service, and returns the process's folded stacks."""
    # The first samples may be older than hotbin's knowledge of the process's runtime.
    wait_until(lambda: has_sampled(service, directory, pid))
    enough = cpu_ticks(pid) + 15
    wait_until(lambda: cpu_ticks(pid) >= enough)
    service.terminate()
    said = service.communicate(timeout=TIMEOUT)[0]
    assert service.returncode == 0 and "hotbin-parse" not in said, said
    assert report(f"--session-dir={directory}", whole=False).complete
    return hotbin("export", "--format=folded", f"--session-dir={directory}", f"tgid:{pid}").stdout


def test_systemd_accepts_the_unit():
    require_tools("systemd-analyze")
    Path("hotbin.service").write_text(UNIT.replace("ExecStart=hotbin", f"ExecStart={HOTBIN}"))
    verdict = run("systemd-analyze", "verify", "--man=no", "./hotbin.service")
    assert "hotbin" not in verdict.stdout + verdict.stderr  # A bad setting is only a warning.


def test_every_capability_has_a_use():
    assert sorted(CAPABILITIES) == sorted(["CAP_PERFMON", *USES])


def test_nothing_is_recorded_without_cap_perfmon():
    needs.some_paranoia.require()
    command = service_command("state", set(CAPABILITIES) - {"CAP_PERFMON"})
    assert "CAP_PERFMON" in run(*command, status=1).stderr


@pytest.mark.parametrize("capability", USES)
def test_a_function_is_named_only_with_the_capability(capability):
    start, function = USES[capability]
    commands = (
        service_command("with", CAPABILITIES),
        service_command("without", set(CAPABILITIES) - {capability}),
    )
    with start() as process, running(*commands[0]) as able, running(*commands[1]) as unable:
        assert function in stacks_seen(able, "with", process.pid)
        assert function not in stacks_seen(unable, "without", process.pid)


def test_the_parser_gets_no_debug_file_that_only_the_capabilities_can_read():
    command = service_command("state", CAPABILITIES)
    for program, mode in ("public", 0o644), ("private", 0o600):
        run("objcopy", "--only-keep-debug", build("burn.c"), f"{program}.debug")
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", "burn", program)
        os.chmod(f"{program}.debug", mode)
        os.chown(program, NOBODY, NOBODY)
    run(*command, "sh", "-c", "./public 100; ./private 100")

    # Or else the report itself would find the names there.
    run("rm", "public.debug", "private.debug")
    profile = report("--session-dir=state", whole=False)
    assert "alpha" in profile.values("symbol", image=os.path.abspath("public"))
    assert profile.samples(image=os.path.abspath("private"))
    assert "alpha" not in profile.values("symbol", image=os.path.abspath("private"))
