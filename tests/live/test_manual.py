# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual keeps up with the programs: their commands, options and messages.

Its links lead somewhere, too.
"""

import re

import pytest
from harness import hotbin
from harness.places import SOURCE

MAN = SOURCE / "man"
DOCS = SOURCE / "docs"
PAGES = [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = sorted(path.stem.removeprefix("hotbin-") for path in MAN.glob("hotbin-*.1"))


def options_in_help(*command):
    """Every spelling, less its first dash, which is how mdoc writes a flag."""
    usage = hotbin(*command, "--help").stdout
    rows = re.findall(r"^ {2}(?:-(\S), | {4})?-(-[\w-]+)", usage, re.MULTILINE)
    return {name for row in rows for name in row if name}


def options_in_page(name, macro=""):
    """The flags in the lines that start with `macro`.

    One Fl reaches over commas, as in `.It Fl a , -available`.
    """
    page = (MAN / f"{name}.1").read_text().replace("\\&", "")
    lines = "\n".join(line for line in page.splitlines() if line.startswith(macro))
    runs = re.findall(r"\bFl (\S+(?: [,|] (?!Fl )\S+)*)", lines)
    return {flag for run in runs for flag in run.split()[::2]}


def test_every_command_has_a_page_that_the_first_page_lists():
    listed = hotbin("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    assert {line.split()[0] for line in listed.splitlines()} == {*COMMANDS, "help"}
    page = (MAN / "hotbin.1").read_text()
    assert set(re.findall(r"^\.It Cm (\w+)", page, re.MULTILINE)) == {*COMMANDS, "help"}
    assert options_in_help() <= options_in_page("hotbin")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_its_page(command):
    options = options_in_help(command)
    assert {"?", "-help", "-version"} < options
    assert options - options_in_page(f"hotbin-{command}") == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_no_page_has_an_entry_for_an_option_that_is_gone(command):
    assert options_in_page(f"hotbin-{command}", ".It Fl") - options_in_help(command) == set()


def test_every_page_is_installed_and_referred_to():
    pages = {path.name for path in MAN.glob("*.[1-8]")}
    assert set(re.findall(r"man/(\S+)", (MAN / "local.mk").read_text())) == pages
    references = re.findall(r"^\.Xr (hotbin\S*) (\d)", (MAN / "hotbin.1").read_text(), re.MULTILINE)
    assert {".".join(reference) for reference in references} == pages - {"hotbin.1"}


def test_troubleshooting_quotes_real_messages():
    folders = "cli", "collector", "report", *(folder.name for folder in SOURCE.glob("lib*/"))
    files = [file for name in folders for file in (SOURCE / name).rglob("*.[ch]")]
    code = re.sub(r'"\s+"', "", "".join(file.read_text() for file in files))
    quotes = re.findall(r'^\| "([^"]+)"', (DOCS / "troubleshooting.md").read_text(), re.MULTILINE)
    assert quotes
    assert [quote for quote in quotes if quote not in code] == []


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The ids that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the source tree."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def test_links_lead_to_files_and_headings():
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(SOURCE / "README.md")}
    assert {page.resolve() for page in DOCS.glob("*.md")} - linked == set()


def test_man_pages_name_only_guides_that_exist():
    text = "".join(page.read_text() for page in MAN.glob("*.[1-8]"))
    names = set(re.findall(r"^\.Pa share/doc/hotbin/(\S+\.md)", text, re.MULTILINE))
    assert names
    assert names - {page.name for page in PAGES} == set()
