# SPDX-License-Identifier: GPL-3.0-or-later
"""Profile specifications choose among the samples of real programs."""

import pytest
from harness import assert_refused, build, hotbin, record, report

BY = "pid,tid,cpu,application,image"


@pytest.fixture
def whole():
    """One program burns, and then another works in the C library."""
    caller = build("caller.c")
    record("sh", "-c", f"{build('burn.c')} 30; {caller} libc 40")
    return report(by=BY)


def test_each_specification_keeps_exactly_its_samples(whole):
    (libc,) = {path for path in whole.values("image") if path.endswith("/libc.so.6")}
    (burn,) = {path for path in whole.values("image") if path.endswith("/burn")}
    (pid,) = whole.values("pid", image=burn)
    cpu = min(whole.values("cpu"))
    total = whole.samples()
    for words, expected in {
        "burn": whole.samples(application=burn),
        "image:./burn": whole.samples(application=burn),
        "image:/*/b?rn": whole.samples(application=burn),
        "image:libc.so.6": whole.samples(image=libc),
        "image:libc.so": whole.samples(image=libc),
        "image-exclude:burn": total - whole.samples(application=burn),
        "lib-image:burn": whole.samples(image=burn),
        "lib-image:burn,libc*": whole.samples(image=burn) + whole.samples(image=libc),
        "lib-image-exclude:libc*": total - whole.samples(image=libc),
        "-x burn": whole.samples(image=burn),
        f"tgid:{pid}": whole.samples(pid=pid),
        f"tid:{pid}-{pid}": whole.samples(tid=pid),
        f"cpu:{cpu}": whole.samples(cpu=cpu),
        "cpu:all unit-mask:0 count:1-1000000000 event:CPU-CLOCK": total,
        "session:* session-exclude:previous": total,
    }.items():
        assert 0 < report(*words.split(), whole=False).samples() == expected, words


def test_a_bad_selection_gets_its_cause_and_the_nearest_choice(whole):
    for words, status, *phrases in [
        ("imag:burn", 2, "not a profile specification", "image:"),
        ("pid:1", 2, "tgid:"),
        ("cpu:x", 2, "takes numbers"),
        ("cpu:5-2", 2, "takes numbers"),
        ("image:", 2, "takes names"),
        ("burm", 1, "no image with samples matches 'burm'", "'burn'"),
        ("tgid:99999999", 1, f"tgid:{max(whole.values('pid'))}"),
        ("unit-mask:3", 1, "unit-mask:0"),
        ("count:1", 1, "the nearest"),
        ("burn image-exclude:burn", 1, "image-exclude: turns away"),
        ("-x libc.so.6", 1, "--exclude-dependent turns away"),
        ("session-exclude:current", 1, "leaves no session"),
        ("archive:hotbin_data", 1, "--session-dir"),
        ("-p nowhere", 1, "--image-path"),
    ]:
        assert_refused(hotbin("report", *words.split(), status=status), *phrases)
