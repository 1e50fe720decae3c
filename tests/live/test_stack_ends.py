# SPDX-License-Identifier: GPL-3.0-or-later
"""A stack that stops early is marked as truncated, and never passes for a whole one."""

from pathlib import Path

import pytest
from harness import hotbin, needs, record, run

pytestmark = [needs.x86_64.mark, pytest.mark.usefixtures("capture")]

CALLER = """
#include <sys/mman.h>
void touch(char *page);
int main(void)
{
    touch(mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return 0;
}
"""


def stack_of_touch(body, *library_flags):
    """Calls a library function with this body, which takes one page fault."""
    Path("main.c").write_text(CALLER)
    Path("touch.s").write_text(
        f".globl touch; .type touch, @function; touch: {body}; .size touch, . - touch\n"
        '.section .note.GNU-stack, "", @progbits\n'
    )
    run("gcc", "-shared", "touch.s", "-Wl,--no-as-needed", "-lc", *library_flags, "-o", "libt.so")
    run("gcc", "main.c", "./libt.so", "-o", "program")
    record("./program", sampling=["-e", "page-faults:1"], options=["-g", "--stack-size=2048"])
    stacks = [line.split()[0] for line in hotbin("export", "--format=folded").stdout.splitlines()]
    (stack,) = {stack for stack in stacks if stack.endswith(";touch")}
    return stack


@pytest.mark.parametrize("words", [1, 2])
def test_a_zero_found_by_a_wrong_rule(words):
    pushes, pops = "push $0; " * words, "pop %rax; " * words
    body = f".cfi_startproc; {pushes} movb $1, (%rdi); {pops} ret; .cfi_endproc"
    assert stack_of_touch(body) == "program;[truncated];touch"


def test_the_entry_point_of_a_library_is_not_a_threads():
    assert stack_of_touch("movb $1, (%rdi); ret", "-Wl,-e,touch").endswith(";main;touch")


def test_a_frame_address_below_the_stack_pointer(capture):
    """As in OpenSSL's SHA-512. The escape says that the CFA is *(rsp - 8) + 8."""
    body = """.cfi_startproc; mov %rsp, %rax; sub $64, %rsp; mov %rax, -8(%rsp)
        .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8; movb $1, (%rdi)
        mov -8(%rsp), %rsp; ret; .cfi_endproc"""
    if capture == "bpf":
        assert stack_of_touch(body).endswith(";main;touch")
        return
    assert stack_of_touch(body) == "program;[truncated];touch"
    said = hotbin("report", "-c", "image:*libt.so").stderr
    assert "below the stack pointer" in said and "libt.so" in said and "--stack-size" not in said
