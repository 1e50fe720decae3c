# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin import on made-up perf.data files, whose right answers are exact."""

import os
import random
import struct
import time

import pytest
from harness import addresses, build, hotbin, needs, report
from harness.perf import imported

MMAP, LOST, FORK, SAMPLE, MMAP2 = 1, 2, 7, 9, 10
ATTR, BUILD_ID, ROUND, HARDWARE_TRACE, FEATURE = 64, 67, 68, 71, 80
HOST, RELEASE = 3, 4
USER, MADE_UP_FORK = 2, 1 << 13
IP_TID_TIME, SAMPLE_ID_ALL, USE_CLOCKID = 7, 1 << 18, 1 << 25
CLOCKID_OFFSET = 92
START = 0x400000


def record(kind, body, misc=USER):
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def trailer(pid, when):
    return struct.pack("IIQ", pid, pid, when)


def mmap(pid, path, when=0):
    fields = struct.pack("IIQQQ", pid, pid, START, 0x10000, 0)
    return record(MMAP, fields + padded(path) + trailer(pid, when))


def fork(pid, parent, when=0, misc=0):
    return record(
        FORK, struct.pack("IIIIQ", pid, parent, pid, parent, when) + trailer(pid, when), misc
    )


def sample(pid, when, address=START, more=b""):
    return record(SAMPLE, struct.pack("Q", address) + trailer(pid, when) + more)


def attr(size, sample_type=IP_TID_TIME):
    fields = struct.pack("IIQQQQQ", 1, size, 0, 1000, sample_type, 0, SAMPLE_ID_ALL | USE_CLOCKID)
    clock = struct.pack("i", time.CLOCK_MONOTONIC)
    return (fields.ljust(CLOCKID_OFFSET, b"\0") + clock).ljust(size, b"\0")[:size]


def pipe_form(*records, attr_size=128):
    return b"PERFILE2" + struct.pack("Q", 16) + record(ATTR, attr(attr_size)) + b"".join(records)


def file_form(*records, attr_size=128):
    entry, data = attr(attr_size) + bytes(16), b"".join(records)
    sections = struct.pack("6Q", 104, len(entry), 104, len(entry), 104 + len(entry), len(data))
    return (b"PERFILE2" + sections).ljust(104, b"\0") + entry + data


both_forms = pytest.mark.parametrize("form", [file_form, pipe_form])


def images():
    rows = report(by="pid,image", whole=False).rows
    return {(row["pid"], row["image"]): row["samples"] for row in rows}


@pytest.mark.parametrize("misc", [0, MADE_UP_FORK])
def test_ties_keep_their_order_and_made_up_forks_copy_no_maps(misc):
    stale = [mmap(10, f"/opt/stale{n}") for n in range(40)]
    start = [*stale, mmap(10, "/opt/parent"), fork(11, 10, misc=misc), fork(12, 10, when=5)]
    imported(file_form(*start, sample(10, 6), sample(11, 7), sample(12, 8)))
    assert images() == {(10, "/opt/parent"): 1, (11, "[unknown]"): 1, (12, "/opt/parent"): 1}


def test_records_are_ordered_across_a_round():
    late = [sample(10, 20), sample(10, 40), record(ROUND, b"")]
    imported(file_form(*late, mmap(10, "/opt/new", 30), mmap(10, "/opt/old", 10)))
    assert images() == {(10, "/opt/old"): 1, (10, "/opt/new"): 1}


@both_forms
@pytest.mark.parametrize("attr_size", [64, 256])
def test_unknown_records_are_counted_and_longer_ones_read(form, attr_size):
    odd = [record(55, bytes(24)), record(200, bytes(8)), record(SAMPLE, bytes(8))]
    lost = record(LOST, struct.pack("QQ", 0, 17) + trailer(10, 3))
    samples = [sample(10, 1), *odd, sample(10, 2, more=bytes(32)), lost]
    said = imported(form(mmap(10, "/opt/a"), *samples, attr_size=attr_size)).stderr
    assert "skipped 3 unknown or malformed records" in said
    assert images() == {(10, "/opt/a"): 2}
    assert report().totals["lost"] == 17


@both_forms
def test_hardware_trace_is_skipped_with_a_note(form):
    payload = sample(99, 2) * 100
    trace = record(HARDWARE_TRACE, struct.pack("Q", len(payload)) + bytes(32)) + payload
    start = mmap(10, "/opt/a") + sample(10, 1)
    assert "3200 bytes of hardware trace" in imported(form(start, trace, sample(10, 3))).stderr
    assert images() == {(10, "/opt/a"): 2}

    assert "cut off" in imported(form(start, trace)[:-8]).stderr
    assert not report(whole=False).complete


@both_forms
@pytest.mark.parametrize("damage", [bytes(16), sample(10, 2)[:20]], ids=["zeroes", "cut"])
def test_damage_is_placed(form, damage):
    content = form(mmap(10, "/opt/a"), sample(10, 1), damage)
    assert f"byte {len(content) - len(damage)}" in imported(content).stderr
    assert images() == {(10, "/opt/a"): 1}
    assert not report(whole=False).complete


def test_path_listed_with_several_builds_gives_no_names():
    own = bytes(range(20))
    program = build("burn.c", "-no-pie", f"-Wl,--build-id=0x{own.hex()}")
    hit = mmap(10, program) + sample(10, 1, addresses(program)["alpha"])

    def symbols(*ids):
        listed = [record(BUILD_ID, bytes(4) + one + bytes(4) + padded(program)) for one in ids]
        imported(pipe_form(*listed, hit))
        return report().values("symbol")

    assert symbols(own, own) == {"alpha"}
    assert symbols(b"a" * 20, b"b" * 20, own) == {None}


def test_fresh_copy_of_an_old_recording_does_not_trust_a_newer_file():
    needs.uptime.require()
    program = build("burn.c", "-no-pie")
    status = os.stat(program)
    identity = (os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 0)
    fields = struct.pack("IIQQQIIQQII", 10, 10, START, 0x10000, 0, *identity, 5, 2)
    machine = [
        record(FEATURE, struct.pack("QI", feature, len(padded(text))) + padded(text))
        for feature, text in ((HOST, os.uname().nodename), (RELEASE, os.uname().release))
    ]

    def symbols(when):
        mapped = record(MMAP2, fields + padded(program) + trailer(10, when))
        imported(pipe_form(*machine, mapped, sample(10, when + 1, addresses(program)["alpha"])))
        return report().values("symbol")

    assert symbols(time.monotonic_ns()) == {"alpha"}
    assert symbols(time.monotonic_ns() // 2) == {None}


@both_forms
def test_damaged_bytes_give_a_readable_session_or_a_refusal(form):
    whole = form(mmap(10, "/opt/a"), fork(11, 10, 1), *(sample(11, 2 + n) for n in range(4)))
    chance = random.Random(1)
    for _ in range(30):
        content = bytearray(whole)
        for _ in range(4):
            content[chance.randrange(8, len(content))] = chance.choice([0, 1, 127, 255])
        result = imported(content, status=None)
        assert result.returncode in (0, 1), content
        if not result.returncode:
            assert report(whole=False).samples() > 0


DEFERRED_CHAIN, CALLCHAIN, USER_DEFERRED = 22, 1 << 5, -640


def deferring_sample(pid, when, cookie):
    return sample(pid, when, more=struct.pack("QqQ", 2, USER_DEFERRED, cookie))


def deferred_chain(pid, when, cookie, depth, claimed=None):
    chain = [START + 16 * frame for frame in range(depth)]
    fields = struct.pack(f"{2 + depth}Q", cookie, claimed or depth, *chain)
    return record(DEFERRED_CHAIN, fields + trailer(pid, when))


def import_with_callchains(*records):
    """Returns the notes, and each sample's number of frames in the order of time."""
    header = b"PERFILE2" + struct.pack("Q", 16) + record(ATTR, attr(128, IP_TID_TIME | CALLCHAIN))
    said = imported(header + b"".join(records)).stderr
    samples = hotbin("script").stdout.strip().split("\n\n")
    return said, [text.count("/bin/absent") for text in samples]


def test_deferred_callchains_are_joined_in_either_order_and_across_rounds():
    end_round = record(ROUND, b"")
    said, depths = import_with_callchains(
        mmap(1, "/bin/absent"),
        mmap(2, "/bin/absent"),
        deferring_sample(1, 1000, cookie=7),
        deferring_sample(1, 2000, cookie=7),
        deferred_chain(2, 4000, cookie=7, depth=2),
        end_round,
        deferring_sample(2, 3000, cookie=7),
        *[end_round] * 3,
        deferred_chain(1, 5000, cookie=7, depth=3),
        deferring_sample(1, 6000, cookie=8),
        deferred_chain(1, 7000, cookie=8, depth=4),
    )
    assert depths == [3, 3, 2, 4]
    assert "skipped" not in said and "deferred" not in said


def test_a_sample_without_its_deferred_callchain_is_kept():
    said, depths = import_with_callchains(
        mmap(1, "/bin/absent"),
        deferring_sample(1, 1000, cookie=1),
        deferred_chain(1, 2000, cookie=1, depth=2, claimed=1 << 61),
        deferring_sample(1, 3000, cookie=2),
        deferred_chain(1, 4000, cookie=2, depth=3),
        deferring_sample(1, 5000, cookie=3),
    )
    assert depths == [1, 3, 1]
    assert "callchain of 2 samples" in said and "1 unknown or malformed record" in said
