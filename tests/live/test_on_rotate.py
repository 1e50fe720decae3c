# SPDX-License-Identifier: GPL-3.0-or-later
"""The command that is run for each finished session, and the scripts of docs/fleet.md."""

import base64
import json
import os
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import build, record, report, require_sampling, require_tools, run
from harness.consumers import pprof_top
from harness.places import HOTBIN, SOURCE

FLEET = SOURCE / "docs/fleet.md"


def script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return f"./{name}"


def rotate(command, *options, directory="sessions", interval=0.1, **run_options):
    rotation = "--session-dir", directory, "--rotate", interval, "--on-rotate", command
    return record(build("burn.c"), 350, options=[*rotation, *options], **run_options)


def sessions(directory="sessions"):
    return sorted(path.name for path in Path(directory).glob("*Z"))


def samples(session):
    return report("--session-dir", "sessions", f"session:{session}").samples()


def test_every_session_is_passed_as_an_argument():
    directory = "a b'\"; touch ran; $(touch ran) `touch ran`\n*"
    hook = script("hook", '#!/bin/sh\nprintf "%s|" "$HOTBIN_SESSION_DIR" $# "$1" >"$2.seen"\n')
    rotate(f"{hook} 'own word'", directory=directory)

    assert len(sessions(directory)) >= 3
    for session in sessions(directory):
        assert Path(f"{session}.seen").read_text() == f"{directory}|2|own word|"
    assert not Path("ran").exists()


def test_the_switches_of_jit_are_for_the_recorded_command_alone():
    rotate("env >seen #", "--jit", env={"PATH": os.environ["PATH"], "NODE_OPTIONS": "--own"})
    seen = Path("seen").read_text()
    assert "NODE_OPTIONS=--own\n" in seen and "PYTHONPERFSUPPORT" not in seen


@pytest.mark.parametrize(
    "command, outcome",
    [("exit 3 #", "status 3"), ("./absent", "status 127"), ("kill $$ #", "signal 15")],
)
def test_a_failure_is_reported_and_ends_nothing(command, outcome):
    told = rotate(command).stderr
    assert len(sessions()) >= 3
    for session in sessions():
        assert f"--on-rotate failed for {session}, with {outcome}" in told


def test_a_failure_is_seen_when_the_collector_inherits_an_ignored_sigchld():
    require_sampling()
    rotation = "--rotate", 0.1, "--duration", 0.15, "--on-rotate", "exit 3 #"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
        ignoring = "env", "--ignore-signal=CHLD", HOTBIN
        told = run(*ignoring, "record", "--pid", target.pid, *rotation).stderr
    assert "with status 3" in told


def test_a_session_is_offered_again_until_it_is_delivered():
    """The store is away for the first two calls."""
    hook = '#!/bin/sh\nmkdir first || mkdir second && exit 1\necho "$1" >>delivered\n'
    told = rotate(script("hook", hook)).stderr
    assert told.count("--on-rotate failed") == 2
    left = re.findall(r"has not delivered (\S+),", told)
    delivered = Path("delivered").read_text().split()
    assert sorted(delivered + left) == sessions() and len(left) < 2


def test_every_session_that_is_never_delivered_is_named():
    told = rotate('echo >>offered "$@"; exit 1 #', "--keep", 2).stderr
    removed = re.findall(r"--keep removed (\S+), which --on-rotate never delivered", told)
    assert re.findall(r"has not delivered (\S+),", told) == sessions()
    assert removed and removed + sessions() == sorted(set(Path("offered").read_text().split()))


def test_a_slow_command_keeps_its_session_and_delays_no_other():
    hook = """#!/bin/sh
        echo "$1" >>begun
        for _ in $(seq 200); do [ "$(wc -l <begun)" -ge 3 ] && break; sleep 0.05; done
        sleep 0.2
        [ "$(wc -l <begun)" -ge 3 ] && [ -s "$HOTBIN_SESSION_DIR/$1" ] && echo "$1" >>ended
    """
    rotate(script("hook", hook), "--keep", 1)
    begun = sorted(Path("begun").read_text().split())
    assert sorted(Path("ended").read_text().split()) == begun
    assert sessions() == begun[-1:]


def test_a_command_that_never_ends_is_left_after_half_a_minute():
    os.mkfifo("gate")
    gate = os.open("gate", os.O_RDWR)
    began = time.monotonic()
    try:
        told = rotate("exec cat gate >/dev/null 2>&1 #", interval=60).stderr
    finally:
        os.close(gate)
    (session,) = sessions()
    assert f"still running for {session}; not waiting for it" in told
    assert time.monotonic() - began >= 30 and samples(session) > 0


def feed(name, address):
    """Records with one of the page's scripts."""
    blocks = re.findall(r"```sh\n(.*?)```", FLEET.read_text(), re.S)
    (text,) = (block for block in blocks if f"Usage: {name}" in block)
    path = os.pathsep.join([os.getcwd(), str(HOTBIN.parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "no_proxy": "*"}
    result = rotate(f"{script(name, text)} {address}", interval=0.25, env=environment)
    assert "--on-rotate" not in result.stderr


def assert_all_arrived(profiles):
    arrived = []
    for profile in profiles:
        Path("arrived").write_bytes(profile)
        arrived.append(sum(own for own, _ in pprof_top("arrived").values()))
    assert len(arrived) >= 2
    assert sorted(arrived) == sorted(map(samples, sessions()))


def test_the_script_for_pyroscope():
    require_tools("curl")
    requests = []

    class Store(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append((urlsplit(self.path), body))
            self.send_response(200)
            self.end_headers()

    began = int(time.time())
    with HTTPServer(("127.0.0.1", 0), Store) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            feed("to-pyroscope", f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()

    for url, _ in requests:
        query = {key: value for key, (value,) in parse_qs(url.query).items()}
        assert (url.path, query["format"]) == ("/ingest", "pprof")
        assert query["name"] == f"hotbin{{host={os.uname().nodename}}}"
        assert began <= int(query["from"]) <= int(query["until"]) <= time.time()
    assert_all_arrived(body for _, body in requests)


def test_the_script_for_parca():
    script("grpcurl", '#!/bin/sh\ncat >"request.$$"\n')
    feed("to-parca", "unused")
    requests = [json.loads(path.read_text()) for path in Path().glob("request.*")]
    assert_all_arrived(
        base64.b64decode(request["series"][0]["samples"][0]["raw_profile"]) for request in requests
    )
