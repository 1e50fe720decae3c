// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* The part of cpu.h for x86-64, and for the i386 processes that its kernel runs. */
#pragma once

/* The kernel's struct pt_regs, whose layout ptrace() has made permanent. */
struct cpu_registers {
	uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	uint64_t ip, cs, flags, sp, ss;
};

KERNEL_STRUCT thread_struct
{
	unsigned long fsbase;
};

KERNEL_STRUCT task_struct___x86
{
	struct thread_struct thread;
};

enum {
	X86_PRIVILEGE_MASK = 3,
	X86_USER32_CS = 0x23,
	X86_RED_ZONE_BYTES = 128,

	/* From AX to IP, and from R8 to R15. The flags and the segment registers lie between. */
	X86_PERF_REGISTERS = 0xff01ff,
};

static __always_inline void cpu_describe_event(const struct cpu_registers *at,
					       struct capture_sample *sample)
{
	sample->ip = at->ip;
	sample->event.is_in_kernel = !(at->cs & X86_PRIVILEGE_MASK);
	sample->event.link_register = 0;
}

/* Stores the user registers in perf's order, and returns the user's program counter. */
static __always_inline uint64_t cpu_describe_user(struct task_struct *task,
						  const struct cpu_registers *user,
						  struct capture_sample *sample,
						  struct stack_hints *hints)
{
	const uint64_t values[] = { user->ax,  user->bx,  user->cx,  user->dx,	user->si, user->di,
				    user->bp,  user->sp,  user->ip,  user->r8,	user->r9, user->r10,
				    user->r11, user->r12, user->r13, user->r14, user->r15 };
	bool is_64bit = (uint16_t)user->cs != X86_USER32_CS;

	__builtin_memcpy(sample->registers, values, sizeof(values));
	sample->register_mask = X86_PERF_REGISTERS;
	sample->word_size = is_64bit ? sizeof(uint64_t) : sizeof(uint32_t);
	*hints = (struct stack_hints){ .stack_pointer = user->sp, .frame_pointer = user->bp };
	if (is_64bit) {
		hints->red_zone_bytes = X86_RED_ZONE_BYTES;
		hints->thread_pointer = ((struct task_struct___x86 *)task)->thread.fsbase;
		hints->goroutine = user->r14;
	}
	return user->ip;
}
