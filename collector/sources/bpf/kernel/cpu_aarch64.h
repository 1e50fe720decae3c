// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* The part of cpu.h for aarch64. */
#pragma once

/* The kernel's struct user_pt_regs, with which its struct pt_regs starts. */
struct cpu_registers {
	uint64_t x[31];
	uint64_t sp, pc, pstate;
};

KERNEL_STRUCT thread_struct
{
	KERNEL_STRUCT
	{
		unsigned long tp_value;
	}
	uw;
};

KERNEL_STRUCT task_struct___arm64
{
	struct thread_struct thread;
};

enum {
	ARM64_EXCEPTION_LEVEL_MASK = 0xf,
	ARM64_MODE_32BIT = 0x10,
	ARM64_GOROUTINE = 28,
	ARM64_FRAME_POINTER = 29,
	ARM64_LINK_REGISTER = 30,
	ARM64_PERF_REGISTERS = 33, /* all but pstate */
};

static __always_inline void cpu_describe_event(const struct cpu_registers *at,
					       struct capture_sample *sample)
{
	uint64_t pstate = at->pstate;
	bool is_32bit = pstate & ARM64_MODE_32BIT;

	sample->ip = at->pc;
	sample->event.is_in_kernel = !is_32bit && (pstate & ARM64_EXCEPTION_LEVEL_MASK) != 0;
	sample->event.link_register = at->x[ARM64_LINK_REGISTER];
}

/* Stores the user registers in perf's order, and returns the user's program counter. */
static __always_inline uint64_t cpu_describe_user(struct task_struct *task,
						  const struct cpu_registers *user,
						  struct capture_sample *sample,
						  struct stack_hints *hints)
{
	__builtin_memcpy(sample->registers, user, ARM64_PERF_REGISTERS * sizeof(uint64_t));
	sample->register_mask = (UINT64_C(1) << ARM64_PERF_REGISTERS) - 1;
	sample->word_size = user->pstate & ARM64_MODE_32BIT ? sizeof(uint32_t) : sizeof(uint64_t);
	*hints = (struct stack_hints){
		.stack_pointer = user->sp,
		.frame_pointer =
			user->pstate & ARM64_MODE_32BIT ? UINT64_MAX : user->x[ARM64_FRAME_POINTER],
		.thread_pointer = ((struct task_struct___arm64 *)task)->thread.uw.tp_value,
		.goroutine = user->x[ARM64_GOROUTINE],
	};
	return user->pc;
}
