// SPDX-License-Identifier: GPL-3.0-or-later
/* All that the unwinder knows about a kind of CPU. Each kind has a file of its own. */
#pragma once

#include "libbase/cursor.h"
#include "libstack/cfi_row.h"

/* How far a function has come in setting up its frame, as far as its code shows. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_EMPTY,	/* the return address is on top of the stack */
	FRAME_ONE_WORD, /* one word has been pushed over it */
	FRAME_FP_BASED, /* the frame pointer points at this function's frame */
};

/* The start of a function that has no unwind data, and the instruction at which it stands. */
struct code_view {
	struct cursor start;
	uint64_t offset; /* of that instruction from the start */
	uint8_t opcode;	 /* its first byte */
	bool is_plt_stub;
	bool links_on_demand; /* it uses the stack only between linking a frame and leaving it */
};

enum {
	CODE_VIEW_BYTES = 64
};

#define NO_REGISTER UINT8_MAX

struct cpu {
	uint16_t machine; /* ELF's e_machine */
	uint8_t word_size;
	uint8_t stack_pointer;
	uint8_t frame_pointer;
	uint8_t program_counter;
	uint32_t callee_saved; /* a bit for each register */

	/* For each of perf's register numbers: the DWARF number, or NO_REGISTER. */
	const uint8_t *from_perf;
	size_t perf_count;

	enum frame_state (*read_frame_state)(struct code_view code);
};

extern const struct cpu cpu_x86_64;
extern const struct cpu cpu_i386;

/* By ELF's e_machine. Gives NULL for a CPU that gets only the kernel's frame-pointer chain. */
const struct cpu *cpu_of_machine(uint16_t machine);

/* The CPU of a process with words of that size, under a kernel whose own CPU is `kernel`. */
const struct cpu *cpu_of_process(const struct cpu *kernel, size_t word_size);

/* The CPU that this program was built for, or NULL. */
const struct cpu *cpu_native(void);

/* The registers to ask the kernel for: all general ones, since some rules use any of them. */
uint64_t cpu_perf_mask(const struct cpu *cpu);
