# SPDX-License-Identifier: GPL-3.0-or-later
"""The list of expected skips: each thing that a test may need, and the probe that looks for it.

    needs.root.require()        # skips the test unless the probe succeeds
    @needs.x86_64.mark          # the same, as a mark

A skip, in Python or in a unit test, must start with one of the reasons here, and that need's probe
must fail. conftest.py turns any other skip into a failure. No probe runs hotbin or uses its code.
"""

import ctypes.util
import importlib.util
import os
import platform
import re
import resource
import shutil
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import pytest

from . import runtimes
from .places import BUILD, SHARED
from .processes import run
from .programs import build

KERNEL_BTF = Path("/sys/kernel/btf/vmlinux")

NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": ()}

# What require_tools() may skip for.
OPTIONAL_TOOLS = """
    callgrind_annotate clang curl dwz g++ go gprof java javac ld.bfd ld.gold ld.lld ld.mold lli
    llvm-profdata llvm-symbolizer node perf prlimit python3 rustc setpriv strace unshare
    dwp llvm-dwp llvm-strip xmllint openssl systemd-analyze tmux""".split()

EXPECTED = []


class Need:
    """The first reason is the one that require() gives. Others are accepted as well."""

    def __init__(self, probe, *reasons):
        self.is_met = cache(probe)
        self.reasons = reasons
        EXPECTED.append(self)

    def require(self):
        __tracebackhide__ = True
        if not self.is_met():
            pytest.skip(self.reasons[0])

    @property
    def mark(self):
        return pytest.mark.skipif(not self.is_met(), reason=self.reasons[0])


def need(*reasons):
    return lambda probe: Need(probe, *reasons)


def objection_to_skip(reason):
    """Returns why a test may not be skipped for that reason, or None if it may."""
    listed = [each for each in EXPECTED if reason.startswith(each.reasons)]
    if not listed:
        return f"skipped for a reason that tests/harness/needs.py does not list: {reason}"
    if all(each.is_met() for each in listed):
        return f"skipped, although the probe in tests/harness/needs.py disagrees: {reason}"
    return None


def succeeds(script):
    """Runs a shell script in an empty directory."""
    with tempfile.TemporaryDirectory() as directory:
        return run("sh", "-ec", script, cwd=directory, status=None).returncode == 0


def shell_need(script, *reasons):
    return Need(partial(succeeds, script), *reasons)


def kernel_allows(feature, **identity):
    """See probe.c. A probe that breaks fails the test."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        answer = run(build("probe.c", name=f"{directory}/probe"), feature, **identity).stdout
    return {"yes\n": True, "no\n": False}[answer]


def kernel_need(feature, reason, **identity):
    return Need(partial(kernel_allows, feature, **identity), reason)


def sysctl(name):
    path = Path("/proc/sys", name.replace(".", "/"))
    return int(path.read_text()) if os.access(path, os.R_OK) else None


# The user's rights

root = Need(lambda: os.geteuid() == 0, "only root can do this")
other_owners = shell_need(
    "touch file; chown $(($(id -u) + 1)) file",
    "only root can give a file away",
    "only root can give a directory away",
    "only root can make files for other users",
)


@need("cannot become an ordinary user")
def ordinary_user():
    try:
        return os.geteuid() != 0 or run("true", **AS_NOBODY).returncode == 0
    except OSError:
        return False


sampling = {
    code: kernel_need(code, f"the kernel forbids sampling {code} code")
    for code in ("user", "kernel")
}
sampling_as_nobody = {
    code: kernel_need(
        code, f"the kernel forbids an ordinary user to sample {code} code", **AS_NOBODY
    )
    for code in ("user", "kernel")
}
system_wide = kernel_need("system", "the kernel forbids sampling the whole system")
bpf = kernel_need("bpf", "the kernel refuses a BPF program")
chosen_pids = kernel_need("set-tid", "cannot choose a child's pid")
seccomp = kernel_need("seccomp", "cannot install a seccomp filter")
ptrace = kernel_need("ptrace", "ptrace is forbidden here")
user_namespaces = shell_need(
    "unshare --map-root-user --mount --pid --fork mount -t tmpfs none .",
    "cannot make namespaces",
)
root_namespaces = shell_need(
    "[ $(id -u) = 0 ]; setpriv --groups=1 unshare -mpf --mount-proc true",
    "needs root, with the right to make namespaces",
)
time_namespaces = shell_need(
    "unshare --time --monotonic=1 --fork true", "needs the right to make a time namespace"
)
mount_namespaces = shell_need("unshare --mount true", "needs the right to make a mount namespace")
service = shell_need(
    "command -v systemd-analyze; caps=+perfmon,+bpf,+sys_ptrace,+checkpoint_restore,+syslog\n"
    "unshare --mount setpriv --reuid=1 --inh-caps=$caps --ambient-caps=$caps true\n"
    "[ $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 ]",
    "needs systemd-analyze, and the right to give another user a service's capabilities",
)
fixed_addresses = shell_need("setarch -R true", "address randomization cannot be switched off here")
many_descriptors = Need(
    lambda: resource.getrlimit(resource.RLIMIT_NOFILE)[1] >= 4096 * os.cpu_count()
    or succeeds(f"prlimit --nofile={4096 * os.cpu_count()} true"),
    "the hard limit on descriptors is too low",
)


def own_cgroup():
    """Its directory, or None unless perf_event is in a unified hierarchy."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    unified = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    memberships = Path("/proc/self/cgroup").read_text()
    if not unified or "perf_event" in memberships:
        return None
    return Path(unified[0] + memberships.split("0::")[1].splitlines()[0])


@need("cannot make a cgroup that has perf_event")
def cgroups():
    parent = own_cgroup()
    return parent is not None and os.access(parent, os.W_OK)


# The kernel and the machine

x86_64 = Need(
    lambda: platform.machine() == "x86_64",
    "it is written for x86-64",
    "it unwinds x86 stacks",
    "only x86 jumps are followed",
    "IBT exists on x86 only",
)
unwinding = Need(
    lambda: platform.machine() in ("x86_64", "aarch64"), "hotbin cannot unwind this CPU's stacks"
)
two_cpus = Need(lambda: len(os.sched_getaffinity(0)) > 1, "needs two CPUs")
lost_counts = Need(
    lambda: int(platform.release().split(".")[0]) >= 6,
    "only Linux 6.0 and later count their losses",
)
bpf_capture = Need(
    lambda: 'S["HAVE_BPF_TRUE"]=""' in (BUILD / "config.status").read_text()
    and kernel_allows("bpf-events")
    and KERNEL_BTF.exists()
    and tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 1),
    "this build, kernel or user has no BPF capture",
)
bpf_waits = Need(
    lambda: bpf_capture.is_met()
    and (
        b"btf_trace_sched_exit_tp" in KERNEL_BTF.read_bytes()
        or Path("/sys/bus/event_source/devices/kprobe").exists()
    ),
    "BPF cannot run after a context switch here",
)
tracefs = shell_need(
    "unshare --mount sh -ec 'mount -t debugfs none /sys/kernel/debug; "
    "cat /sys/kernel/debug/tracing/events/sched/sched_switch/id'",
    "cannot mount the list of tracepoints",
)
default_paranoia = Need(
    lambda: sysctl("kernel.perf_event_paranoid") == 2, "needs kernel.perf_event_paranoid=2"
)
some_paranoia = Need(
    lambda: sysctl("kernel.perf_event_paranoid") > 0, "every user may sample the whole system"
)
kernel_addresses = shell_need(
    "grep -q '^0*[1-9a-f][0-9a-f]* . _s\\?text$' /proc/kallsyms", "the kernel hides its addresses"
)
kernel_threads = shell_need(
    "grep -qx kthreadd /proc/2/comm", "kernel threads are outside this pid namespace"
)
kernel_build_id = Need(
    lambda: b"\x14\0\0\0\x03\0\0\0GNU\0" in Path("/sys/kernel/notes").read_bytes(),
    "the kernel has no build id",
)
bpf_jit = Need(
    lambda: sysctl("net.core.bpf_jit_enable") and sysctl("net.core.bpf_jit_kallsyms"),
    "net.core.bpf_jit_enable or bpf_jit_kallsyms is off",
)
vdso = shell_need("grep -q vdso /proc/self/maps", "the kernel provides no vDSO")
read_implies_exec = kernel_need("exec-all", "this kernel ignores READ_IMPLIES_EXEC")
uptime = Need(lambda: time.monotonic() > 120, "the machine has only just started")

# The build

unit_tests = Need(lambda: "HOTBIN_UNIT_TESTS" in os.environ, "only 'make check' runs unit tests")
jvm_agent = Need(
    lambda: '"HAVE_JDK_TRUE"]="#"' not in (BUILD / "config.status").read_text(),
    "configure found no JDK",
)
no_asan = Need(
    lambda: b"__asan_init" not in (BUILD / "hotbin-collect").read_bytes(),
    "AddressSanitizer must be the only allocator",
)
no_sanitizer = Need(
    lambda: not re.search(rb"__[at]san_init", (BUILD / "hotbin-collect").read_bytes()),
    "a sanitizer cannot run with a preloaded library or under ulimit -v",
)


def configured_directories():
    """bindir and pkglibexecdir."""
    rule = "places: ; @echo '$(bindir)'; echo '$(pkglibexecdir)'"
    make = run("make", "-s", "-C", BUILD, "--eval", rule, "places", env={"PATH": os.defpath})
    return [Path(line) for line in make.stdout.splitlines()[-2:]]


not_installed = Need(
    lambda: not configured_directories()[1].exists(),
    "hotbin is installed under the configured prefix",
)

# Other software and data

for _tool in OPTIONAL_TOOLS:
    Need(partial(shutil.which, _tool), f"{_tool} is not installed")

_COMPILE = "printf '#include <errno.h>\\nint main(void) { return errno; }' | gcc -xc -"

programs_32_bit = shell_need(
    f"{_COMPILE} -m32; ./a.out",
    "gcc cannot build 32-bit programs, or the kernel cannot run them",
    "gcc cannot build 32-bit programs",
    "gcc cannot build for this word size",
)
for _flags in (f"-m{bits} -fuse-ld={ld}" for bits in (32, 64) for ld in ("bfd", "lld", "mold")):
    shell_need(f"{_COMPILE} {_flags}", f"gcc {_flags} does not work here")
for _target in "aarch64-linux-gnu", "thumbv7-linux-gnueabi -mthumb":
    shell_need(
        f"clang --target={_target} -fuse-ld=lld -nostdlib -shared -xc /dev/null",
        f"clang and lld cannot build for {_target} here",
    )
nasm = shell_need("command -v nasm", "nasm is not installed")
musl = shell_need(f"{_COMPILE.replace('gcc', 'musl-gcc')}; ./a.out", "musl-gcc is not installed")
aarch64_emulation = shell_need(
    f"{_COMPILE.replace('gcc', 'clang')} --target=aarch64-linux-gnu -fuse-ld=lld -static\n"
    "qemu-aarch64 a.out",
    "clang cannot build for aarch64, or qemu-aarch64 cannot run the result",
)
zstd_sections = shell_need(
    f"{_COMPILE} -g; objcopy --compress-debug-sections=zstd a.out",
    "objcopy cannot compress with zstd",
)
libc_debug_file = shell_need(
    r"""libc=$(gcc -print-file-name=libc.so.6)
    id=$(readelf -n "$libc" | sed -n 's|.*Build ID: \(..\)|\1/|p')
    test -e "/usr/lib/debug/.build-id/$id.debug"
    """,
    "the C library has no separate debug file",
)
skylake_tables = Need(lambda: platform.machine() in ("x86_64", "i686"), "libpfm4 lacks Skylake")
other_than_skylake = Need(
    lambda: skylake_tables.is_met()
    and not re.search(
        r"^cpu family\s*: 6\nmodel\s*: (78|94|142|158|165|166)$",
        Path("/proc/cpuinfo").read_text(),
        re.MULTILINE,
    ),
    "libpfm4 lacks Skylake, or this machine is one",
)
node_symbols = shell_need(
    'nm "$(node -p process.execPath)" | grep -q Builtins_',
    "this node has no symbols for its built-ins",
)
lli_jitdump = shell_need(
    """echo 'int main(void) { return 0; }' | clang -c -emit-llvm -xc - -o main.bc
    JITDUMPDIR=$PWD lli -jit-kind=mcjit main.bc; find . -name 'jit-*.dump' | grep -q .""",
    "this lli was built without jitdump support",
)
chromium = shell_need(
    "command -v chromium || command -v google-chrome", "chromium is not installed"
)
profiler_cli = Need(
    lambda: runtimes.installed("profiler-cli"),
    "the Firefox Profiler's profiler-cli is not installed: see .ci/runtimes",
)
firefox = shell_need("command -v firefox || command -v firefox-esr", "firefox is not installed")
debuginfod = Need(lambda: ctypes.util.find_library("debuginfod"), "libdebuginfod is not installed")
jsonschema = Need(lambda: importlib.util.find_spec("jsonschema"), "could not import 'jsonschema'")
perf_data = Need((SHARED / "perf-data").is_dir, f"{SHARED / 'perf-data'} is absent")


@cache
def python_with_trampolines():
    """Its command, or None. A version manager leaves stand-ins on PATH that do not run."""
    names = ["python3", *(f"python3.{minor}" for minor in range(12, 20))]
    names += [top / "bin/python" for top in runtimes.installed(r"py3\.\d+")]
    script = "-c 'import sys; sys.activate_stack_trampoline'"
    return next((name for name in names if succeeds(f"{name} {script}")), None)


static_python = Need(
    lambda: next(Path("/usr/lib").glob("python3*/config-*/libpython3*-pic.a"), None),
    "Python's static library is not installed",
)
python_3_12 = Need(python_with_trampolines, "needs Python 3.12 or later")
