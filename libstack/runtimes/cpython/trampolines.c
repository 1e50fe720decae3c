// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/trampolines.h"

#include <elf.h>

#include "libbase/text.h"
#include "libstack/runtimes/cpython/definitions.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* Up to 3.13: sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
#define X86_64_FRAMELESS "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"

/* Later: push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret */
#define X86_64_FP_BASED "\x55\x48\x89\xe5\xff\xd1\x5d\xc3"

/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], #16; ret */
#define AARCH64_FP_BASED \
	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x60\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"

#define CODE(bytes) bytes, sizeof(bytes) - 1

static const struct {
	uint16_t machine;
	const char *bytes;
	size_t size;
} trampolines[] = {
	{ EM_X86_64, CODE(X86_64_FRAMELESS) },	{ EM_X86_64, CODE(ENDBR64 X86_64_FRAMELESS) },
	{ EM_X86_64, CODE(X86_64_FP_BASED) },	{ EM_X86_64, CODE(ENDBR64 X86_64_FP_BASED) },
	{ EM_AARCH64, CODE(AARCH64_FP_BASED) },
};

void python_describe_trampoline(const struct jit_code *code, const struct cpu *cpu,
				struct jit_hints *hints)
{
	if (!text_starts_with(code->name, PYTHON_NAME_PREFIX))
		return;

	for (size_t i = 0; i < ARRAY_COUNT(trampolines); i++) {
		if (trampolines[i].machine == cpu->machine && trampolines[i].size == code->size) {
			hints->known_bytes = cursor_over(trampolines[i].bytes, trampolines[i].size);

			/* The unwind record in Python's jitdump is wrong at some instructions. */
			hints->has_wrong_unwind_record = true;
		}
	}
}
