# SPDX-License-Identifier: GPL-3.0-or-later
"""Root trusts nothing that another user placed, and under sudo works for the calling user."""

import os
import stat
from pathlib import Path

import pytest
from harness import assert_refused, build, hotbin, needs, record, report, run

CALLER, STRANGER = 61001, 61002
SECRET = "root's own\n"


def give(path, user):
    os.chown(path, user, user, follow_symlinks=False)
    return Path(path)


def directory(path, user):
    os.mkdir(path)
    return give(path, user)


def link(path, target, user):
    os.symlink(Path(target).absolute(), path)
    return give(path, user)


def plant(kind, path, user):
    if kind == "symlink":
        os.symlink(Path("vault/secret").absolute(), path)
    elif kind == "fifo":
        os.mkfifo(path)
    else:
        Path(path).touch()
        os.truncate(path, 1 << 40 if kind == "huge" else 2000 << 20)
    give(path, user)


def owner_and_mode(path):
    status = os.stat(path)
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


@pytest.fixture(autouse=True)
def vault(scratch, monkeypatch):
    """Every test runs as if under sudo, and must leave root's own directory as it was."""
    vault = scratch / "vault"
    vault.mkdir(0o700)
    needs.other_owners.require()
    directory("home", CALLER)
    (vault / "secret").write_text(SECRET)
    monkeypatch.setenv("SUDO_UID", str(CALLER))
    monkeypatch.setenv("SUDO_GID", str(CALLER))
    yield
    assert os.listdir(vault) == ["secret"]
    assert (vault / "secret").read_text() == SECRET
    assert vault.stat().st_uid == (vault / "secret").stat().st_uid == 0


def test_every_session_belongs_to_the_caller():
    record(build("burn.c"), 500, options=("--rotate", 0.1))
    record(build("burn.c"), 20, options=("--append",))
    sessions = list(Path("hotbin_data").iterdir())
    assert len(sessions) > 2
    assert owner_and_mode("hotbin_data") == (CALLER, CALLER, 0o700)
    assert {owner_and_mode(path) for path in sessions} == {(CALLER, CALLER, 0o600)}
    hotbin("report", "-o", "out")
    hotbin("count", "-f", "counts", "true")
    record("true", options=("--raw", "raw"))
    assert {os.stat(name).st_uid for name in ("out", "counts", "raw")} == {CALLER}


def test_a_directory_that_exists_is_not_given_away():
    directory("data", 0)
    record("true", options=("-d", "data"))
    assert os.stat("data").st_uid == 0


@pytest.mark.parametrize("user", [CALLER, STRANGER])
@pytest.mark.parametrize("path", ["trap", "trap/", "trap/.", "trap/new", "relay/new"])
def test_a_link_into_roots_directory_is_refused(user, path):
    link("trap", "vault", user)
    link("relay", "trap", 0)
    result = record("true", options=("-d", path), status=None)
    assert result.returncode
    assert_refused(result, f"trap is a symbolic link of user {user}")


def test_a_link_to_the_users_own_directory_is_followed():
    link("short", "home", CALLER)
    record("true", options=("-d", "short/data"))
    assert os.stat("home/data/current").st_uid == CALLER


def test_a_strangers_directory_is_refused():
    directory("hotbin_data", STRANGER)
    assert_refused(record("true", status=None), f"belongs to user {STRANGER}")
    assert not os.listdir("hotbin_data")


@pytest.mark.parametrize("kind", ["symlink", "fifo", "huge"])
def test_a_planted_current_is_refused(kind):
    directory("hotbin_data", CALLER)
    plant(kind, "hotbin_data/current", STRANGER)
    for options in (), ("--append",):
        assert_refused(record("true", options=options, status=None), "root will not touch")
    assert_refused(hotbin("report", status=1), "hotbin_data/current")


def test_roots_session_is_not_reached_through_links(monkeypatch):
    with monkeypatch.context() as without_sudo:
        without_sudo.delenv("SUDO_UID")
        record(build("burn.c"), 20, options=("-d", "private"))
    before = Path("private/current").read_bytes()
    os.link("private/current", "home/current")
    result = record("true", options=("-d", "home", "--append"), status=None)
    assert_refused(result, "belongs to user 0")
    assert Path("private/current").read_bytes() == before
    link("home/other", "private/current", CALLER)
    assert_refused(hotbin("report", "session:home/other", status=1), "root will not read")


def test_a_planted_draft_is_replaced():
    plant("symlink", "home/.draft", CALLER)
    record("true", options=("-d", "home"))
    assert os.listdir("home") == ["current"]


@pytest.mark.parametrize("command", ["report -o {}", "count -f {} true", "record --raw {} true"])
def test_output_refuses_traps(command):
    def refusal(path):
        return hotbin(*command.format(path).split(), status=125 if "true" in command else 1)

    record(build("burn.c"), 20)
    for kind in "symlink", "fifo", "huge":
        plant(kind, kind, STRANGER)
    link("dangling", "vault/new", STRANGER)
    link("folder", "vault", STRANGER)
    os.link("vault/secret", "hard")
    for path in "symlink", "fifo", "huge", "dangling", "folder/new", "hard":
        assert_refused(refusal(path), f"root will not write {path}")
    plant("fifo", "unread", CALLER)
    assert_refused(refusal("unread"), "cannot write unread")
    assert "burn" in hotbin("report", "-o", "/dev/stdout").stdout


@pytest.mark.parametrize("kind", ["symlink", "fifo", "sparse"])
def test_a_planted_debug_file_gives_no_names(kind):
    program = build("burn.c", "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", program, "burn.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=burn.debug", program)
    if kind == "sparse":
        os.truncate("burn.debug", 2000 << 20)
    else:
        os.unlink("burn.debug")
        plant(kind, "burn.debug", STRANGER)
    record(program, 50, timeout=20)
    assert report().samples(image=program) > report().samples(symbol="alpha") == 0


@pytest.mark.parametrize("kind", ["symlink", "fifo", "huge"])
def test_a_trap_at_a_mapped_path_is_passed_over(kind):
    program = build("burn.c")
    plant(kind, "trap", STRANGER)
    record("sh", "-c", "exec 3<burn; mv trap burn; exec /proc/self/fd/3 800", timeout=20)
    assert report().samples(image=program, symbol="alpha")
