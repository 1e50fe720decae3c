// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * walk() passes briefly through every kind of aarch64 frame. Its tracer sends SIGUSR1, SIGUSR2 and
 * SIGALRM, whose handler returns to the system's trampoline and to those of frames_aarch64.S.
 */
#include "burn.h"

#include <signal.h>
#include <sys/syscall.h>

enum {
	RESTORER_FLAG = 0x04000000,
	JIT_BYTES = 65536
};

/* These are in frames_aarch64.S. */
void bare_trampoline(void);
void described_trampoline(void);
void bare_caller(void (*callee)(void));
void bare_leaf(void);
extern const char jit_start[], jit_end[];

/* The tracer reads this. */
char *jit_copy;

static volatile int sink;

static DISTINCT void leaf(void)
{
	sink++;
}

static DISTINCT void saves_registers(void)
{
	__builtin_unwind_init();
	leaf();
	KEEP(0);
}

static DISTINCT void leaf_with_locals(void)
{
	char locals[40];
	KEEP(locals);
}

static DISTINCT void realigned(size_t size)
{
	_Alignas(256) char fixed[8];
	char varying[size]; // NOLINT(clang-diagnostic-vla)
	KEEP(fixed);
	KEEP(varying);
	saves_registers();
	KEEP(0);
}

/* It moves the stack pointer in several steps. */
static DISTINCT void large_frame(void)
{
	char frame[5000];
	KEEP(frame);
	leaf_with_locals();
	KEEP(0);
}

/* Only one of its paths sets up a frame. */
static DISTINCT int shrink_wrapped(int depth)
{
	if (__builtin_expect(depth == 0, 0))
		return sink;
	int result = shrink_wrapped(depth - 1);
	KEEP(0);
	return result + 1;
}

static DISTINCT void tail_calls(void (*callee)(void))
{
	leaf();
	if (callee)
		callee();
	else
		leaf_with_locals();
}

static DISTINCT void jump_table(int choice)
{
	switch (choice) {
	case 0:
		leaf();
		break;
	case 1:
		sink = 5;
		break;
	case 2:
		saves_registers();
		break;
	case 3:
		sink *= 3;
		break;
	case 4:
		leaf_with_locals();
		break;
	default:
		return;
	}
	KEEP(0);
}

static DISTINCT int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void handler(int signal_number)
{
	(void)signal_number;
	leaf();
	KEEP(0);
}

/* Generated code is followed by frame pointer, which this has, whatever the compiler's flags. */
static DISTINCT void enters_jit_code(void)
{
	KEEP(__builtin_frame_address(0));
	((void (*)(void (*)(void)))jit_copy)(saves_registers);
	KEEP(0);
}

static DISTINCT void walk(void)
{
	int values[] = { 3, 1, 2 };

	realigned((size_t)sink + 1);
	large_frame();
	shrink_wrapped(2);
	tail_calls(leaf);
	tail_calls(NULL);
	for (int choice = 0; choice < 6; choice++)
		jump_table(choice);
	bare_leaf();
	bare_caller(saves_registers);
	enters_jit_code();
	qsort(values, 3, sizeof(*values), compare);
	KEEP(0);
}

/* The C library would not pass the trampoline on. */
static void handle_with(int signal_number, void (*trampoline)(void))
{
	const struct {
		void (*handler)(int);
		unsigned long flags;
		void (*trampoline)(void);
		unsigned long mask;
	} action = { handler, trampoline ? RESTORER_FLAG : 0, trampoline, 0 };

	REQUIRE(syscall(SYS_rt_sigaction, signal_number, &action, NULL, sizeof(action.mask)) == 0);
}

int main(void)
{
	jit_copy = mmap(NULL, JIT_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(jit_copy != MAP_FAILED);
	memcpy(jit_copy, jit_start, (uintptr_t)jit_end - (uintptr_t)jit_start);
	__builtin___clear_cache(jit_copy, jit_copy + JIT_BYTES);

	handle_with(SIGUSR1, NULL);
	handle_with(SIGUSR2, bare_trampoline);
	handle_with(SIGALRM, described_trampoline);
	walk();
	return 0;
}
