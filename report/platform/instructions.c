// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/instructions.h"

#include <fnmatch.h>

/* These are rough, and suit no CPU exactly. The estimates depend little on them. */
#define COST_COMPARE 0.5 /* usually fused with the branch that follows */
#define COST_SIMPLE 1
#define COST_STACK 1 /* an access to the stack, which is nearly always cached */
#define COST_STORE 1.5
#define COST_MULTIPLY 1.5
#define COST_TRANSFER 1.5
#define COST_LOAD 2
#define COST_DIVIDE 10

/*
 * A leading star allows for prefixes, such as "notrack", "bnd" and "data16 cs". Older binutils
 * print "callq" and "jmpq".
 */
const struct instruction_class x86_instructions[] = {
	{ "*nop*", INSTRUCTION_PADDING, 0 },
	{ "xchg *%ax,%ax", INSTRUCTION_PADDING, 0 },
	{ "int3", INSTRUCTION_PADDING, 0 },
	{ "*call[ q]*\\**", INSTRUCTION_INDIRECT_CALL, COST_TRANSFER + COST_LOAD },
	{ "*call[ q]*", INSTRUCTION_CALL, COST_TRANSFER },
	{ "*jmp[ q]*\\**", INSTRUCTION_INDIRECT_JUMP, COST_TRANSFER + COST_LOAD },
	{ "*jmp[ q]*", INSTRUCTION_JUMP, COST_TRANSFER },
	{ "j*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "bnd j*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "loop*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "*ret*", INSTRUCTION_EXIT, COST_TRANSFER },
	{ "ud2", INSTRUCTION_EXIT, COST_SIMPLE },
	{ "*div*", INSTRUCTION_PLAIN, COST_DIVIDE },
	{ "*sqrt*", INSTRUCTION_PLAIN, COST_DIVIDE },
	{ "lea *", INSTRUCTION_PLAIN, COST_SIMPLE },
	{ "*(%[er]sp)*", INSTRUCTION_PLAIN, COST_STACK },
	{ "*mov*)", INSTRUCTION_PLAIN, COST_STORE },
	{ "*(*", INSTRUCTION_PLAIN, COST_LOAD },
	{ "*mul*", INSTRUCTION_PLAIN, COST_MULTIPLY },
	{ "cmp *", INSTRUCTION_PLAIN, COST_COMPARE },
	{ "test *", INSTRUCTION_PLAIN, COST_COMPARE },
	{ "*", INSTRUCTION_PLAIN, COST_SIMPLE },
};

/* Stars after "br", "blr" and "ret" allow for the forms that authenticate their pointer. */
const struct instruction_class aarch64_instructions[] = {
	{ "nop", INSTRUCTION_PADDING, 0 },
	{ "blr*", INSTRUCTION_INDIRECT_CALL, COST_TRANSFER },
	{ "bl\t*", INSTRUCTION_CALL, COST_TRANSFER },
	{ "brk\t*", INSTRUCTION_EXIT, COST_SIMPLE },
	{ "br[a\t]*", INSTRUCTION_INDIRECT_JUMP, COST_TRANSFER },
	{ "b\t*", INSTRUCTION_JUMP, COST_TRANSFER },
	{ "b.*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "[ct]bz\t*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "[ct]bnz\t*", INSTRUCTION_BRANCH, COST_TRANSFER },
	{ "ret*", INSTRUCTION_EXIT, COST_TRANSFER },
	{ "?div\t*", INSTRUCTION_PLAIN, COST_DIVIDE },
	{ "fsqrt\t*", INSTRUCTION_PLAIN, COST_DIVIDE },
	{ "*\\[sp*", INSTRUCTION_PLAIN, COST_STACK },
	{ "st*", INSTRUCTION_PLAIN, COST_STORE },
	{ "ld*", INSTRUCTION_PLAIN, COST_LOAD },
	{ "*mul*", INSTRUCTION_PLAIN, COST_MULTIPLY },
	{ "*madd*", INSTRUCTION_PLAIN, COST_MULTIPLY },
	{ "cmp\t*", INSTRUCTION_PLAIN, COST_COMPARE },
	{ "tst\t*", INSTRUCTION_PLAIN, COST_COMPARE },
	{ "*", INSTRUCTION_PLAIN, COST_SIMPLE },
};

const struct instruction_class *instruction_classify(const struct instruction_class *classes,
						     const char *text)
{
	while (fnmatch(classes->pattern, text, 0) != 0)
		classes++;
	return classes;
}
