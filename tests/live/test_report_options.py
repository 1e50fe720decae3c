# SPDX-License-Identifier: GPL-3.0-or-later
"""The report's options in combination, held against the schemas, binutils and a terminal."""

import csv
import io
import json
import os
import pty
import re
import subprocess
import termios

import pytest
from harness import addresses, build, hotbin, record, report, run
from harness.consumers import read_xml
from harness.places import HOTBIN, JSON_SCHEMA

RECORDINGS = ["-g", "-g -t", "-g -c", "-g -t -c -e task-clock"]
EVERY_FORMAT = [
    "",
    "-l -g -w",
    "-d",
    "-d -g -r",
    "-d -g -t 20",
    "-d -i alpha",
    "-s debug,vma",
    "-s image,symbol -r",
    "-l -s app-name",
    "-m lib",
    "-d -m lib,tgid",
    "-d -m tid",
    "-l -m cpu,unitmask",
    "-g -m all",
    "-x -f -g",
    "-c",
    "-c -g -w -t 5",
    "-c -g -m lib -s symbol",
]
NOT_XML = [
    "-a",
    "-a -d -g",
    "--tree -g -w",
    "--inclusive -g -w -r",
    "--by=event,pid,cgroup,line -a",
]


def record_two_processes(options):
    program = build("burn.c")
    record("sh", "-c", f"{program} 10 20; {program} 10 5", options=options.split())


def count(element):
    return sum(int(each.text) for each in element.findall("count"))


@pytest.mark.parametrize("recording", RECORDINGS)
def test_xml_is_valid_and_its_details_add_up(recording):
    record_two_processes(recording)
    for options in EVERY_FORMAT:
        root = read_xml(*options.split())
        details = {each.get("id"): list(each) for each in root.iter("symboldetails")}
        assert bool(details) == ("-d" in options), options
        for symbol in root.iter("symbol") if details else ():
            low, high = int(symbol.get("detaillo")), int(symbol.get("detailhi"))
            own = details[symbol.get("idref")][low : high + 1]
            assert sum(map(count, own)) == count(symbol), options


def forbid_strangers(schema):
    """The schema leaves room for later members, but must describe all of today's."""
    if isinstance(schema, dict):
        for part in schema.values():
            forbid_strangers(part)
        if "object" in schema.get("type", ()):
            schema["unevaluatedProperties"] = False
    return schema


@pytest.mark.parametrize("recording", [RECORDINGS[0], RECORDINGS[-1]])
def test_json_is_valid_and_csv_and_text_agree(recording):
    jsonschema = pytest.importorskip("jsonschema")
    schema = forbid_strangers(json.loads(JSON_SCHEMA.read_text()))
    jsonschema.Draft202012Validator.check_schema(schema)
    record_two_processes(recording)

    for options in map(str.split, EVERY_FORMAT + NOT_XML):
        document = json.loads(hotbin("report", "--format=json", *options).stdout)
        jsonschema.Draft202012Validator(schema).validate(document)
        table = hotbin("report", "--format=csv", *options).stdout
        rows = list(csv.DictReader(io.StringIO(table), strict=True))
        assert not [row for row in rows if None in row or None in row.values()], options
        own = [int(row["samples"]) for row in rows if row.get("relation", "self") == "self"]
        assert own == [row["samples"] for row in document["rows"]], options
        assert re.search(rf"\b{max(own)}\b", hotbin("report", "-n", *options).stdout), options


@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_addresses_lines_and_bytes_are_those_of_the_binary(flag):
    program = build("burn.c", flag)
    record(program, 30, 5)
    start = addresses(program)["alpha"]
    root = read_xml("-d", "-g", "-i", "alpha")
    symbol = root.find("symboltable/symboldata")
    assert int(symbol.get("startingaddr"), 16) == start

    outermost = run("addr2line", "-ie", program, hex(start)).stdout.splitlines()[-1].split()[0]
    assert f"{symbol.get('file')}:{symbol.get('line')}" == outermost
    assert report("-g").values("source", symbol="alpha") == {outermost}

    end = start + int(symbol.get("codelength"))
    dump = run("objdump", "-sj.text", f"--start-address={start}", f"--stop-address={end}", program)
    code = "".join(re.findall(r"^ [0-9a-f]+ (.{35})", dump.stdout, re.M)).replace(" ", "")
    assert root.find("bytestable/bytes").text == code.upper()

    build("burn.c", flag, "-DHOT=decoy")
    assert read_xml("-d", "-i", "alpha").find("bytestable") is None
    assert re.search(r"no bytes from .*has changed", hotbin("report", "-Xd").stdout)


def test_only_the_binaries_of_printed_rows_are_opened():
    program = build("burn.c")
    other = build("burn.c", "-O1", name="other")
    record("sh", "-c", f"{program} 80 1; {other} 10 1")
    os.unlink(other)
    assert other in hotbin("report", "-lg").stderr
    assert other not in hotbin("report", "-lg", "-t", 40).stderr


def on_terminal(width, **environment):
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, width))
    command = [HOTBIN, "--no-pager", "report", "-ln", "-i", "*::fill*"]
    subprocess.run(command, stdout=writer, env={"TERM": "xterm", **environment}, check=True)
    with open(reader, "rb", buffering=0) as screen, open(writer, "wb"):
        return screen.readline().decode().rstrip()


def test_colour_and_width_are_for_terminals_only():
    program = build("templates.cc")
    long_name = "ns::Box<std::vector<std::pair<int, long>, std::allocator<int> > >::fill(long)"
    (mangled,) = (name for name in addresses(program) if "fill" in name)
    run("objcopy", f"--redefine-sym={mangled}={long_name}", program)
    record(program, 20)

    piped = hotbin("report", "-ln", "-i", "*::fill*").stdout.rstrip()
    assert piped.endswith(long_name) and "\033" not in piped
    assert "\033[31m100.000\033[0m" in on_terminal(200)
    assert on_terminal(200, NO_COLOR="1") == on_terminal(200, TERM="dumb") == piped
    assert on_terminal(66).endswith(" ns::Box<...>::fill(...)")
    assert on_terminal(68).endswith(" ns::Box<std::vector<...> >::fill(long)")
