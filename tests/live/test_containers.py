# SPDX-License-Identifier: GPL-3.0-or-later
"""Processes with namespaces and cgroups of their own, and files that no path leads to."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    build_library,
    hotbin,
    needs,
    ordinary_user,
    record,
    report,
    split_off,
)

UNSHARE = ("unshare", "--map-root-user", "--mount", "--pid", "--fork")


def contained(script):
    """A command in which `stage` is seen at `app`, on a file system that ends with it."""
    Path("app").mkdir(exist_ok=True)
    needs.user_namespaces.require()
    return (*UNSHARE, "sh", "-ec", f"mount -t tmpfs none app; cp -a stage/. app; {script}")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_decoy_on_the_host_is_not_used(build_id):
    flag = f"-Wl,--build-id={build_id}"
    build("burn.c", flag, name="stage/burn")
    path = build("burn.c", flag, "-DHOT=decoy_on_host", name="app/burn")
    record(*contained("app/burn 800"))
    assert report().samples(image=path, symbol="alpha")


def test_an_absolute_link_to_a_debug_file_stays_in_the_container():
    split_off(build("burn.c", name="stage/burn"), "stage/burn.debug")
    os.rename("stage/burn.debug", "stage/real")
    os.symlink(Path("app/real").absolute(), "stage/burn.debug")
    record(*contained("app/burn 800"))
    assert report().samples(symbol="alpha")


def test_debug_files_are_read_before_the_container_ends():
    """The library idles until the very end, and lies where names are otherwise read late."""
    split_off(build_library(name="stage/libhot.so"), "stage/libhot.debug")
    Path("late.py").write_text(
        "import ctypes, os, time\n"
        "library = ctypes.CDLL('/usr/src/libhot.so')\n"
        "time.sleep(1.5)\n"
        "library.run(4, 0)\n"
        "os._exit(0)\n"
    )
    record(*contained(f"mount --bind app /usr/src; exec {sys.executable} late.py"))
    assert report().samples(symbol="alpha")


def test_the_same_content_gets_names_where_it_has_its_debug_file():
    split_off(build("burn.c", name="full/burn"), "full/burn.debug")
    shutil.copy("full/burn", "bare")
    record("./bare", 200, 0, "full/burn", 1, 200)
    assert report().samples(symbol="beta")


LOAD = """
import ctypes, os, sys
if sys.argv[1] == "memfd":
    fd = os.memfd_create("libhot.so")
    os.write(fd, open("libhot.so", "rb").read())
else:
    fd = os.open("libhot.so", os.O_RDONLY)
os.unlink("libhot.so")
library = ctypes.CDLL(f"/proc/self/fd/{fd}")
os.close(fd)
library.run(800, 0)
"""


@pytest.mark.parametrize("source", ["unlinked", "memfd"])
@pytest.mark.parametrize("privileged", [True, False])
def test_a_library_without_a_path(source, privileged):
    if privileged:
        needs.root.require()
    user = None if privileged else ordinary_user()
    build_library()
    (user.record if user else record)(sys.executable, "-c", LOAD, source)
    profile = report()
    (image,) = {row["image"] for row in profile.rows if "libhot" in row["image"]}
    if not profile.samples(image=image, symbol="alpha"):
        assert not privileged
        assert "deleted or out of reach" in hotbin("report", "-l").stderr


def within(directory, command):
    return f"mkdir -p {directory}; sh -ec 'echo $$ > {directory}/cgroup.procs; exec {command}'"


def test_recording_and_selecting_by_cgroup(group):
    build("burn.c")
    build("burn.c", name="outside")
    steps = [
        within(group / "web/deep", "./burn 100"),
        within(group / "webby", "./burn 0 100"),
        f"rmdir {group}/web/deep {group}/webby",
        "./outside 50",
    ]
    record("sh", "-ec", "; ".join(steps), options=("--cgroup", group))
    profile = report(by="cgroup,comm,symbol")
    assert not profile.samples(comm="outside")
    (deep,) = set(profile.values("cgroup", symbol="alpha")) - set(
        profile.values("cgroup", symbol="beta")
    )
    assert deep.endswith(f"/{group.name}/web/deep")

    top = deep.removesuffix("/web/deep")
    for spec, names in {
        f"{top}/web": {"deep"},
        f"{top}/web/": {"deep"},
        "web": {"deep"},
        "web*": {"deep", "webby"},
        "deep,webby,absent": {"deep", "webby"},
        "/": {"deep", "webby"},
    }.items():
        chosen = report(f"cgroup:{spec}", by="cgroup", whole=False)
        assert {Path(path).name for path in chosen.values("cgroup")} == names
    assert_refused(hotbin("report", "cgroup:webbi", status=1), "did you mean", "webby")


def test_session_globs_count_each_file_once():
    record(build("burn.c"), 500, options=("--rotate", 0.1, "-d", "a[1]"))
    names = [name for name in os.listdir("a[1]") if name != "current"]
    assert len(names) > 1

    def samples(spec):
        return report("--session-dir=a[1]", f"session:{spec}").samples()

    total = samples(",".join(names))
    assert samples("*") == samples("2*Z,current") == samples("./a?1?/*") == total > 0
    assert_refused(hotbin("report", "--session-dir=a[1]", "session:x*", status=1), "no session")
