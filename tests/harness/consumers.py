# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads exports with the tools that they are meant for."""

import re
from xml.etree import ElementTree

from .driver import Hotbin
from .places import XML_SCHEMA
from .processes import require_tools, run


def read_xml(*arguments):
    """The XML report, which must fit the schema."""
    require_tools("xmllint")
    text = Hotbin().run("report", "--xml", *arguments).stdout
    run("xmllint", "--noout", "--schema", XML_SCHEMA, "-", input=text)
    return ElementTree.fromstring(text)


def pprof(path, *options):
    """What pprof prints. It must have nothing to complain of, such as a binary that is missing."""
    require_tools("go")
    result = run("go", "tool", "pprof", *options, path)
    assert re.sub(r"tagfocus:Interpreted .* as range.*\n", "", result.stderr) == ""
    return result.stdout


def pprof_top(path, *options, column="samples"):
    """Each row's own and inclusive value."""
    everything = "-nodefraction=0", "-nodecount=0"
    unit = () if column.endswith("samples") else ("-unit=ns",)
    text = pprof(path, "-top", *everything, *unit, f"-sample_index={column}", *options)
    row = r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*?)(?: \((?:partial-)?inline\))?$"
    return {name: (int(own), int(total)) for own, total, name in re.findall(row, text, re.M)}


def callgrind_annotate(path, *options):
    require_tools("callgrind_annotate")
    result = run("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, path)
    assert result.stderr == ""
    return result.stdout


def callgrind_costs(path, *options, column="cpu_clock_samples"):
    """For each name, the costs of the functions that have it."""
    text = callgrind_annotate(path, "--auto=no", f"--show={column}", f"--sort={column}", *options)
    costs = {}
    for cost, name in re.findall(r"^ *([1-9][\d,]*) +[^:\n]*:(.*?)(?: \[.*\])?$", text, re.M):
        costs.setdefault(re.sub(r" in \S+$", "", name), []).append(int(cost.replace(",", "")))
    return costs
