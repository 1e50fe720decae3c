// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: odd_rules MS. Burns beneath a function whose unwind data is right, but long-winded:
 *
 *   -DSTATES=N      it remembers N states
 *   -DOPERATIONS=N  its frame is found by N operations
 *   -DLOOPS=N       or by a loop that runs N times, at four steps each
 *   -DREGISTER=N    it mentions that register
 *   -DROWS=N        it follows a function that has N different rows of 4 KiB
 *   -DPADDING=N     it has no unwind data, and N instructions on each side of its call
 */
#include "burn.h"

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)

/* DW_CFA_def_cfa_expression, of that length, which starts with DW_OP_breg7 16: rsp + 16. */
#define FRAME(length) ".cfi_escape 0x0f, (" length ") & 0x7f | 0x80, (" length ") >> 7, 0x77, 16\n"

#if defined(STATES)
#define RULES ".rept " TEXT(STATES) "\n.cfi_remember_state\n.endr\n"
#elif defined(OPERATIONS) /* the rest are DW_OP_nop */
#define RULES \
	FRAME(TEXT(OPERATIONS) " + 1") ".rept " TEXT(OPERATIONS) " - 1\n.cfi_escape 0x96\n.endr\n"
#elif defined(LOOPS) /* const1u N; lit1, minus, dup, bra back; drop */
#define LOOP ", 0x31, 0x1c, 0x12, 0x28, 0xfa, 0xff, 0x13\n"
#define RULES FRAME("11") ".cfi_escape 0x08, " TEXT(LOOPS) LOOP
#elif defined(REGISTER)
#define RULES ".cfi_undefined " TEXT(REGISTER) "\n"
#else
#define RULES ""
#endif

/* This changes nothing, but keeps the frame from being derived if its rules are refused. */
#define HIDE_FRAME "or $0, %rsp\n"

void alpha(unsigned milliseconds);
BURNER(alpha)

#ifdef ROWS
/* DW_CFA_expression with 255 bytes, for each of 16 registers. */
__asm__(".text\n"
	"wordy: .cfi_startproc\n"
	".irp register, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
	".cfi_escape 0x10, \\register, 0xff, 1\n"
	".rept 255\n.cfi_escape 0x96\n.endr\n"
	".endr\n"
	".rept " TEXT(ROWS) "\nnop\n.cfi_adjust_cfa_offset 8\n.endr\n"
			    ".cfi_endproc\n");
#endif

void odd(unsigned milliseconds);
#ifdef PADDING
#define NOPS ".skip " TEXT(PADDING) ", 0x90\n"
__asm__(".text\n"
	".type odd, @function\n"
	"odd: sub $8, %rsp\n" NOPS "call alpha\n" NOPS "add $8, %rsp\n"
	"ret\n"
	".size odd, . - odd\n");
#else
__asm__(".text\n"
	".type odd, @function\n"
	"odd: .cfi_startproc\n"
	"sub $8, %rsp\n"
	".cfi_def_cfa_offset 16\n" RULES HIDE_FRAME "call alpha\n" HIDE_FRAME "add $8, %rsp\n"
	"ret\n"
	".cfi_endproc\n"
	".size odd, . - odd\n");
#endif

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	odd(number(argv[1]));
	return 0;
}
