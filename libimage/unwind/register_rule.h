// SPDX-License-Identifier: GPL-3.0-or-later
/* One cell of DWARF's table of call frame information (CFI). See DWARF 5, section 6.4.1. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Registers go by their DWARF numbers. This covers 32 general registers and a program counter.
 * Rules for higher numbers, which belong to vector registers and the like, are ignored.
 */
enum {
	REGISTER_COUNT = 33
};

enum register_rule_kind {
	RULE_UNSPECIFIED,    /* not mentioned, so the ABI decides */
	RULE_UNDEFINED,	     /* cannot be recovered */
	RULE_SAME_VALUE,     /* has not been changed */
	RULE_OFFSET,	     /* saved in memory, at the CFA plus `offset` */
	RULE_VAL_OFFSET,     /* is the CFA plus `offset` */
	RULE_REGISTER,	     /* is the register `source` plus `offset` */
	RULE_EXPRESSION,     /* saved in memory, at the address that an expression gives */
	RULE_VAL_EXPRESSION, /* is what an expression gives */
};

/*
 * How to compute the caller's value of the register `target`, or the canonical frame address (CFA),
 * which is the caller's stack pointer before the call. An expression is the `length` items from
 * `offset` in an array that the rule's owner provides.
 */
struct register_rule {
	uint8_t kind; /* enum register_rule_kind */
	uint8_t target;
	uint8_t source;
	uint8_t length;
	int32_t offset;
};

static inline bool rule_has_expression(struct register_rule rule)
{
	return rule.kind == RULE_EXPRESSION || rule.kind == RULE_VAL_EXPRESSION;
}
