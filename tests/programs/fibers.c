// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: fibers KIND... Starts a fiber in each of these ways, one after another. Its first function
 * takes 20 page faults itself, and 20 in a callee. Most kinds imitate a library's stack, and run
 * only on x86-64.
 */
#define PAGE_FAULTS 1
#include "burn.h"

#include <setjmp.h>
#include <ucontext.h>

enum {
	STACK_BYTES = 16384,
	FAULTS = 20
};

static jmp_buf home;

static BURNER(callee)

#define FIRST_FUNCTION(name)                                                \
	static DISTINCT void name(void)                                     \
	{                                                                   \
		unsigned count = FAULTS;                                    \
		for (char *page = NULL; (page = next_page(page, count--));) \
			(void)*(volatile char *)page;                       \
		callee(FAULTS);                                             \
		longjmp(home, 1);                                           \
	}

FIRST_FUNCTION(glibc)

static void start_context(char *stack)
{
	static ucontext_t context;
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	makecontext(&context, glibc, 0);
	setcontext(&context);
}

#ifdef BOOST

/* Boost.Context's assembly routines, under its C++ interfaces, folly's fibers and PHP's. */
struct transfer {
	void *context;
	void *data;
};

void *make_fcontext(void *top, size_t size, void (*function)(void));
struct transfer jump_fcontext(void *context, void *data);

FIRST_FUNCTION(boost)

#endif

#ifdef __x86_64__

FIRST_FUNCTION(libco)
FIRST_FUNCTION(libco_ndebug)
FIRST_FUNCTION(libaco)
FIRST_FUNCTION(minicoro)
FIRST_FUNCTION(photon)
FIRST_FUNCTION(corosensei)
FIRST_FUNCTION(traced)
FIRST_FUNCTION(stray_pointer)
FIRST_FUNCTION(wild_pointer)
FIRST_FUNCTION(called_back)

/* Right after a function that ends in a call, an address cannot be told from a return address. */
#define PADDED __attribute__((patchable_function_entry(8, 8)))

PADDED static DISTINCT void crash(void)
{
	abort();
}

PADDED static DISTINCT void crash_ndebug(void)
{
}

#define STUB(name, body)                                                                          \
	void name(void);                                                                          \
	__asm__(".text; .balign 16; .skip 16, 0xc3; .type " #name ", @function; " #name ": " body \
		"; .size " #name ", . - " #name "; .balign 16")

STUB(helper, "ret");
STUB(protector, "and $-16, %rsp; call crash; ret");
STUB(thread_stub, "mov %rbx, %rax; call *%rax; call crash");
STUB(linked_stub, ".cfi_startproc; .cfi_signal_frame; .cfi_def_cfa %rbp, 16; lea 1f(%rip), %rcx; "
		  "push %rcx; jmp *%rbx; 1: int3; .cfi_endproc");

/* These are not the ends of fibers. A tracer's hook returns to the caller that it has kept. */
STUB(return_hook, "push %rax; push %rdx; call helper; mov %rax, %rcx; pop %rdx; pop %rax; "
		  "jmp *%rcx");
STUB(returning_stub, "call *%rbx; ret");

static void jump(char *stack, uintptr_t return_address, void (*target)(void), void (*rbx)(void))
{
	uintptr_t *top = (uintptr_t *)(stack + STACK_BYTES - 64) - !rbx;
	*top = return_address;
	__asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; jmp *%1"
			 :
			 : "D"(top), "a"(target), "b"(rbx)
			 : "memory");
}

static void imitate(const char *kind, char *stack)
{
	const uintptr_t garbage = 0x123456789;
#define PLANT(name, address)          \
	if (strcmp(kind, #name) == 0) \
	jump(stack, (uintptr_t)(address), name, NULL)
#define CALL_FROM(name, stub)         \
	if (strcmp(kind, #name) == 0) \
	jump(stack, garbage, stub, name)

	PLANT(libco, crash);
	PLANT(libco_ndebug, crash_ndebug);
	PLANT(libaco, protector);
	PLANT(minicoro, 0xdeaddeaddeaddead);
	CALL_FROM(photon, thread_stub);
	CALL_FROM(corosensei, linked_stub);
	PLANT(traced, return_hook);
	PLANT(stray_pointer, callee);
	PLANT(wild_pointer, garbage);
	CALL_FROM(called_back, returning_stub);
}

#endif

static DISTINCT void start(const char *kind, char *stack)
{
	if (strcmp(kind, "glibc") == 0)
		start_context(stack);
#ifdef BOOST
	if (strcmp(kind, "boost") == 0)
		jump_fcontext(make_fcontext(stack + STACK_BYTES, STACK_BYTES, boost), NULL);
#endif
#ifdef __x86_64__
	imitate(kind, stack);
#endif
	require(0, "a known kind");
}

static DISTINCT void run(const char *kind, char *stack)
{
	if (!setjmp(home))
		start(kind, stack);
}

static BURNER(afterwards)

int main(int argc, char **argv)
{
	/* The fibers' stack lies within the thread's, as in the manual page of makecontext(). */
	_Alignas(16) char stack[STACK_BYTES];

	for (int i = 1; i < argc; i++) {
		memset(stack, 0x55, sizeof(stack));
		run(argv[i], stack);
	}
	usleep(50000); /* for what hotbin has learned of the stack to take effect */
	afterwards(FAULTS);
	return 0;
}
