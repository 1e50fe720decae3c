// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * All that the unwinder knows about a kind of CPU. To add one:
 *
 * 1. Write libstack/arch/NAME.c, which defines a `struct cpu`, and list it in libstack/local.mk.
 *    Take the DWARF register numbers from the psABI, and perf's from the kernel's asm/perf_regs.h.
 * 2. Declare it below, and add it to the table in cpus.c.
 * 3. To name PLT stubs, add the machine to libimage as well: see libimage/machines/machine.h.
 * 4. Single-step real programs against another unwinder, as tests/unit/unwind/stepping.c does.
 *
 * The unwinder assumes that the stack grows down, that words are little-endian, and that a frame
 * pointer points at the caller's frame pointer, with the return address in the next word. A CPU
 * that is not in the table gets only the callchain that the kernel finds by frame pointers.
 */
#pragma once

#include "libbase/cursor.h"
#include "libstack/arch/instruction.h"
#include "libstack/cfi_row.h"

enum layout_kind {
	LAYOUT_UNKNOWN,
	LAYOUT_FP_BASED,  /* the frame pointer points at this frame */
	LAYOUT_FRAMELESS, /* it does not, but the frame's size is known */
};

/* A frame's layout, inferred from machine code. The numbers apply only to LAYOUT_FRAMELESS. */
struct frame_layout {
	enum layout_kind kind;
	int32_t size;		/* from the stack pointer up to the CFA, in bytes */
	int32_t return_address; /* its offset from the CFA; 0 if it is in the link register */
	int32_t saved_fp;	/* likewise; 0 if the frame pointer is unchanged */
};

/* The machine code of a JIT function that has no CFI, and the position of the PC in it. */
struct jit_view {
	struct cursor code; /* all of it */
	uint64_t offset;
	bool is_caller;		    /* the offset is within a call */
	bool may_call_for_prologue; /* it may call a stub that sets up the frame pointer */
};

/* The code that a signal handler returns to, for where it has no CFI, as in musl. */
struct signal_trampoline {
	struct cursor code; /* up to and including the system call */

	/*
	 * For each DWARF number up to the program counter's: where the kernel saved the register,
	 * as an offset from the stack pointer.
	 */
	const uint16_t *saved_at;
};

struct cpu {
	uint16_t machine;	   /* ELF's e_machine */
	const char *uname_pattern; /* matches what `uname -m` prints, by fnmatch() */
	bool is_native;		   /* this program was built for it */
	const struct cpu *compat;  /* what its kernel runs 32-bit processes as, or NULL */

	uint8_t word_size;
	uint8_t call_alignment; /* of the stack pointer at a call */
	uint8_t red_zone_bytes; /* below the stack pointer, where a popped register's slot may be */
	bool preserves_red_zone; /* signal handlers leave those bytes alone */

	/* Pointer authentication: a return address may carry a signature in its unused bits. */
	bool signs_return_addresses;

	/*
	 * The saved frame pointer and return address may be anywhere in a frame, so a step by frame
	 * pointer does not give the caller's stack pointer.
	 */
	bool has_movable_frame_record;

	/* DWARF numbers. The general registers are those below the program counter. */
	uint8_t stack_pointer;
	uint8_t frame_pointer;
	uint8_t link_register; /* NO_REGISTER if a call pushes the return address */
	uint8_t program_counter;
	uint8_t system_call_result;
	uint64_t callee_saved; /* of REGISTER_BIT() */

	/* For each of perf's register numbers: the DWARF number, or NO_REGISTER. */
	const uint8_t *from_perf;
	size_t perf_count;

	/* The same for the 64-bit words of ptrace's NT_PRSTATUS. A 32-bit CPU has none. */
	const uint8_t *from_ptrace;
	size_t ptrace_count;

	/* Whether the row's rules show that the frame pointer points at this frame. */
	bool (*keeps_frame_pointer)(const struct cpu *cpu, const struct cfi_row *row);

	/*
	 * Decodes the instruction that `code` starts with into a zeroed `instruction`. Fails if it
	 * is invalid or cut short. Without this hook, code that has no CFI is assumed to keep a
	 * frame pointer.
	 */
	bool (*decode)(struct cursor code, struct elf_vaddr address,
		       struct instruction *instruction);
	uint8_t instruction_alignment;
	bool pushes_arguments; /* for most calls, so the stack pointer varies within a function */

	/* The first one that matches applies. */
	const struct signal_trampoline *signal_trampolines;
	size_t signal_trampoline_count;

	/* Analyses JIT code that has no CFI. If it is NULL, a frame pointer is assumed. */
	struct frame_layout (*read_jit_code)(struct jit_view view);
};

extern const struct cpu cpu_aarch64;
extern const struct cpu cpu_i386;
extern const struct cpu cpu_x86_64;
