# SPDX-License-Identifier: GPL-3.0-or-later
"""The sample profile, as llvm-profdata and clang read it."""

import re
from pathlib import Path

import pytest

from harness import addresses, assert_refused, build, hotbin, needs, record, require_tools, run
from harness.places import PROGRAMS

SOURCE = PROGRAMS / "skewed.c"
CLANG = ("clang", "-O2", "-g", "-fdebug-info-for-profiling")
LINE = {
    word: number
    for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
    for word in re.findall(r"/\* (\w+) \*/", text)
}


@pytest.fixture(autouse=True)
def tools():
    require_tools("clang", "llvm-profdata")


def build_skewed(*flags):
    needs.x86_64.require()
    run(*CLANG, *flags, SOURCE, "-o", "skewed")
    return "./skewed"


def export(*arguments):
    """Returns the text, once LLVM's reader has accepted it and found each function once."""
    hotbin("export", "--format=llvm", "-o", "profile", *arguments)
    text = Path("profile").read_text()
    again = run("llvm-profdata", "merge", "--sample", "--text", "profile", "-o", "-").stdout
    assert sorted(again.splitlines()) == sorted(text.splitlines())
    return text


def count(text, offset):
    return max(map(int, re.findall(rf"^ {offset}(?:\.\d+)?: (\d+)", text, re.MULTILINE)))


def branch_weights(word):
    """What clang makes of the profile for the branch on a line of `choose`: the lower first."""
    flags = ("-fprofile-sample-use=profile", "-fno-unroll-loops", "-S", "-emit-llvm", "-o", "-")
    code = run(*CLANG, *flags, SOURCE).stdout
    metadata = dict(re.findall(r"^(!\d+) = (.*)", code, re.MULTILINE))
    for place, weights in re.findall(r"br i1 .*!dbg (!\d+), !prof (!\d+)", code):
        if f"line: {LINE[word]}," in metadata[place]:
            return sorted(map(int, re.findall(r"i32 (\d+)", metadata[weights])))
    pytest.fail(f"the branch on line {LINE[word]} has no weights")


def assert_seven_to_one():
    seldom, often = branch_weights("skewed")
    assert 4 < often / seldom < 12


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-no-pie",)])
def test_clang_sees_how_often_a_branch_is_taken(flags):
    record(build_skewed(*flags), 400)
    text = export()
    assert_seven_to_one()
    call, often = LINE["call"] - LINE["choose"], LINE["often"] - LINE["mix"]
    assert re.search(rf"^ {call}: mix:\d+\n  {often}: [1-9]", text, re.MULTILINE)
    text = export("-i", "choose")
    never, skewed = (count(text, LINE[word] - LINE["choose"]) for word in ("never", "skewed"))
    assert 0 < never < skewed / 100


def test_bare_addresses_from_perf_serve_as_well():
    require_tools("perf")
    program = build_skewed("-no-pie")
    sampling = ("-N", "-B", "-e", "cpu-clock:u", "-F", 4000, "-o", "perf.data")
    needs.sampling["user"].require()
    run("perf", "record", *sampling, program, 400)
    Path("ips").write_text(run("perf", "script", "-i", "perf.data", "-F", "ip").stdout)
    hotbin("import", "--binary", program, "ips")
    export()
    assert_seven_to_one()


def import_samples(program, samples):
    """`samples` has the number for each address."""
    Path("ips").write_text("".join(f"{address:16x}\n" * n for address, n in samples.items()))
    hotbin("import", "--binary", program, "ips")


def instructions(program, function):
    """The address and mnemonic of each."""
    listing = run("objdump", "--no-show-raw-insn", f"--disassemble={function}", program).stdout
    rows = re.findall(r"^ +([0-9a-f]+):\t(\S+)", listing, re.MULTILINE)
    return [(int(address, 16), mnemonic) for address, mnemonic in rows]


def heads(text):
    return {name: int(n) for name, n in re.findall(r"^(\S+):\d+:(\d+)$", text, re.MULTILINE)}


def build_from(source):
    needs.x86_64.require()
    Path("one.c").write_text(source)
    run(*CLANG, "-no-pie", "one.c", "-o", "one")
    return "./one"


def test_a_function_sampled_only_in_its_loop_was_still_entered():
    program = build_skewed("-no-pie")
    loop = [address for address, name in instructions(program, "choose") if name == "imul"]
    import_samples(program, dict.fromkeys(loop, 10))
    text = export()
    assert 0 < heads(text)["choose"] < count(text, LINE["skewed"] - LINE["choose"]) / 10


def test_a_function_is_entered_as_often_as_it_is_called():
    program = build_from(
        '#define STEPS __asm__ volatile(".rept 50\\ninc %%eax\\n.endr" ::: "eax")\n'
        "__attribute__((noinline)) void callee(void) { STEPS; }\n"
        "int main(void) {\nSTEPS;\ncallee();\nreturn 0; }\n"
    )
    busy = dict.fromkeys((address for address, _ in instructions(program, "main")), 20)
    import_samples(program, {**busy, addresses(program)["callee"]: 1})
    text = export()
    assert heads(text)["callee"] == heads(text)["main"]
    assert f" 2: {heads(text)['main']} callee:{heads(text)['main']}\n" in text


def test_a_division_does_not_make_its_branch_look_likelier():
    program = build_from(
        '#define STEPS(text) __asm__ volatile(".rept 30\\n" text "\\n.endr" ::: "eax", "edx")\n'
        "int main(int argc, char **argv) {\nif (argc > 1)\n"
        'STEPS("div %%ecx");\nelse\nSTEPS("inc %%eax");\nreturn 0; }\n'
    )
    code = instructions(program, "main")
    # Each branch ran 10 times. A sample falls behind the instruction that took its time.
    times = {"div": 100, "inc": 10}
    import_samples(program, {a: times.get(name, 20) for (_, name), (a, _) in zip(code, code[1:])})
    text = export()
    assert count(text, 2) == pytest.approx(count(text, 4), rel=0.1)


def test_clang_promotes_the_commonest_target_of_an_indirect_call_and_not_the_slowest():
    needs.x86_64.require()
    source = PROGRAMS / "dispatch.c"
    run(*CLANG, source, "-o", "dispatch")
    record("./dispatch", 400, options=["-g"])
    brief, lengthy = re.search(r"^ \S+ \d+ brief:(\d+) lengthy:(\d+)$", export(), re.M).groups()
    assert 1.5 < int(brief) / int(lengthy) < 6
    said = run(*CLANG, "-fprofile-sample-use=profile", "-Rpass=pgo-icall-prom", "-c", source).stderr
    assert re.findall(r"Promote indirect call to (\w+)", said)[0] == "brief"


def test_discriminators_and_names_are_those_that_clang_looks_up():
    Path("one.cc").write_text(
        "volatile int sink;\n"
        "namespace n { __attribute__((noinline)) void f(int turns) {\n"
        "for (int i = 0; i < turns; i++) sink = i; } }\n"
        "int main() { for (int i = 0; i < 3000; i++) n::f(100000 + sink % 2); }\n"
    )
    run(*CLANG, "one.cc", "-o", "one")
    record("./one")
    text = export()
    assert text.startswith("_ZN1n1fEi:")
    remarks = ("-fprofile-sample-use=profile", "-Rpass-analysis=sample-profile")
    said = run(*CLANG, *remarks, "-c", "one.cc").stderr
    applied = set(re.findall(r"Applied [1-9]\d* samples from profile \(offset: (1\.\d+)\)", said))
    assert applied and applied == set(re.findall(r"^ (1\.\d+): [1-9]", text, re.MULTILINE))


@pytest.mark.parametrize("name", [b'7\n 1: <>&"]]>;=\x1b\xff', b"#a:1:2", b" [x]\t"])
def test_any_name_is_well_formed(name):
    plain = b"q" * len(name)
    program = Path(build("burn.c", f"-DHOT={plain.decode()}", "-Wl,--build-id=none"))
    program.write_bytes(program.read_bytes().replace(plain + b"\0", name + b"\0"))
    record(program, 40)
    text = export()
    assert text.startswith(f"\\x{name[0]:02x}")
    assert text.replace("\n", "").isprintable()


def test_the_hottest_program_is_chosen_unless_another_is_named():
    first, second = build("burn.c", name="first"), build("burn.c", "-DHOT=gamma_", name="second")
    record(first, 30, 0, second, 90)
    result = hotbin("export", "--format=llvm")
    assert result.stdout.startswith("gamma_:") and "alpha" not in result.stdout
    assert second in result.stderr and "image:" in result.stderr
    assert export("image:first").startswith("alpha:")


def test_missing_debug_data_is_explained():
    record(build("burn.c", "-g0"), 30)
    assert_refused(hotbin("export", "--format=llvm", status=1), "no debug data", "clang -g")
