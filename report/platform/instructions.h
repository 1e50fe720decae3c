// SPDX-License-Identifier: GPL-3.0-or-later
/* What an instruction does to the flow of control, and about how long it takes, from its text. */
#pragma once

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_CALL,
	INSTRUCTION_INDIRECT_CALL,
	INSTRUCTION_BRANCH, /* a conditional jump */
	INSTRUCTION_JUMP,
	INSTRUCTION_INDIRECT_JUMP,
	INSTRUCTION_EXIT, /* a return or a trap */
};

/* In a CPU's list, the first class that matches applies, and the last matches everything. */
struct instruction_class {
	const char *pattern; /* a glob for the text that objdump prints by default */
	enum instruction_kind kind;

	/*
	 * The time that it takes on average in real programs, where adding two registers takes 1.
	 * This includes cache misses and mispredictions, but not a call's callee.
	 */
	double cost;
};

extern const struct instruction_class x86_instructions[];
extern const struct instruction_class aarch64_instructions[];

const struct instruction_class *instruction_classify(const struct instruction_class *classes,
						     const char *text);
