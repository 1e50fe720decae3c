# SPDX-License-Identifier: GPL-3.0-or-later
"""Root's reports read files that only root can read, and parse them without privileges."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import exact, hotbin, needs, report, run
from harness.places import HOTBIN

CALLER = 61001
MARKER = "only root may read this line"


@pytest.fixture(autouse=True)
def under_sudo(monkeypatch):
    needs.other_owners.require()
    needs.ordinary_user.require()
    monkeypatch.setenv("SUDO_UID", str(CALLER))
    monkeypatch.setenv("SUDO_GID", str(CALLER))


def record_private_program(*flags, separate_debug_file=False):
    """The binary, its debug data, its source and their directory are closed to all but root."""
    vault = Path("vault").absolute()
    vault.mkdir(0o700)
    (vault / "main.c").write_text(
        "#include <sys/mman.h>\n"
        "static inline __attribute__((always_inline)) void touch(volatile char *page)\n"
        f"{{ *page = 1; /* {MARKER} */ }}\n"
        "int main(void) {\n"
        "  for (int i = 0; i < 50; i++)\n"
        "    touch(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));\n"
        "}\n"
    )
    run("gcc", "-g", "-O1", *flags, "-o", "secret", "main.c", cwd=vault)
    if separate_debug_file:
        run("objcopy", "--only-keep-debug", "secret", "secret.debug", cwd=vault)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=secret.debug", "secret", cwd=vault)
    for file in vault.iterdir():
        file.chmod(0o700)
    exact.record(str(vault / "secret"))


def lines_of_touch(*arguments):
    rows = report(*arguments, by="symbol,line").select(symbol="main")
    return [row["line"] for row in rows if row.get("function") == "touch"]


@pytest.mark.parametrize("debug_data", ["inside", "separate", "split"])
def test_private_debug_data_gives_lines_and_is_archived(debug_data):
    flags = ["-gsplit-dwarf"] if debug_data == "split" else []
    record_private_program(*flags, separate_debug_file=debug_data == "separate")
    lines = lines_of_touch()
    assert [line.rsplit("/")[-1] for line in lines] == ["main.c:3"]
    assert MARKER in hotbin("annotate", "--source").stdout

    hotbin("archive", "--with-sources", "-o", "packed")
    shutil.rmtree("vault")
    assert lines_of_touch("archive:packed") == lines
    assert MARKER in hotbin("annotate", "--source", "archive:packed").stdout
    assert {path.stat().st_uid for path in Path("packed").rglob("*")} == {CALLER}


def test_outputs_belong_to_the_caller():
    record_private_program()
    hotbin("report", "--by=line", "-o", "lines")
    hotbin("annotate", "--source", "-o", "listings")
    assert "main.c:3" in Path("lines").read_text()
    assert MARKER in next(Path("listings").rglob("main.c")).read_text()
    assert {path.stat().st_uid for path in [Path("lines"), *Path("listings").rglob("*")]} == {
        CALLER
    }


def test_only_elf_files_are_opened_for_a_report_that_shows_no_source():
    record_private_program()
    Path("vault/secret").write_text(MARKER)
    assert "cannot be opened: Exec format error" in hotbin("report", "--by=line").stderr


def test_both_sides_of_a_comparison_may_be_private():
    record_private_program("-s")
    exact.record(str(Path("vault/secret").absolute()))
    hotbin("report", "-l", "-o", "out", "{", "session:prev*", "}", "{", "session:cur*", "}")
    assert "secret" in Path("out").read_text()


def test_the_process_that_parses_has_no_privileges():
    record_private_program()
    with open("vault/main.c", "a") as source:
        source.write("/* This makes the listing longer than a pipe holds. */\n" * 20000)
    with subprocess.Popen([HOTBIN, "annotate", "--source"], stdout=subprocess.PIPE) as parser:
        assert parser.stdout.read(1)
        text = Path(f"/proc/{parser.pid}/status").read_text()
        assert MARKER.encode() in parser.stdout.read()
    status = {line.split(":")[0]: line.split()[1:] for line in text.splitlines()}
    assert status["Uid"] == status["Gid"] == [str(needs.NOBODY)] * 4
    assert status["Groups"] == []
    assert status["CapPrm"] == status["CapEff"] == ["0" * 16]
    assert status["NoNewPrivs"] == ["1"]
    assert parser.returncode == 0


def test_root_that_cannot_become_another_user_says_so(monkeypatch):
    needs.user_namespaces.require()
    monkeypatch.delenv("SUDO_UID")
    record_private_program()
    result = run("unshare", "--map-root-user", HOTBIN, "report", "--by=line", "-o", "lines")
    assert result.stderr.count("binaries are parsed as root without capabilities") == 1
    assert "main.c:3" in Path("lines").read_text()
    assert os.stat("lines").st_uid == 0
