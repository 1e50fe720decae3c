// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/braces.h"

struct scan {
	struct braces *braces;
	size_t closed_pairs;
	bool is_inside;
	VECTOR(const char *) taken;
};

static void scan_deinit(struct scan *scan)
{
	vector_deinit(&scan->taken);
}

static struct error *misplaced(const char *fault)
{
	return error_remedy(error_usage("%s", fault),
			    "write a comparison as '{ session:previous } { session:current }'");
}

/* A specification ends at a closing brace, unless more of a name follows that. */
static size_t specification_length(const char *text)
{
	size_t length = 0;
	while (text[length] && !(text[length] == '}' && strchr("{} ", text[length + 1])))
		length++;
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

static struct error *scan_operand(struct scan *scan, const char *at)
{
	struct braces *braces = scan->braces;

	for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
		if (*at == '{' || *at == '}') {
			if (scan->is_inside == (*at == '{'))
				return misplaced(scan->is_inside ? "braces cannot be nested"
								 : "a '}' has no '{'");
			scan->is_inside = *at++ == '{';
			scan->closed_pairs += !scan->is_inside;
			continue;
		}
		size_t length = specification_length(at);
		if (!scan->is_inside || scan->closed_pairs == braces->side) {
			string_id id;
			TRY(string_pool_add_bytes(&braces->words, at, length, &id));
			TRY(vector_push(&scan->taken, string_pool_text(&braces->words, id)));
		}
		at += length;
	}
	return NULL;
}

struct error *braces_take_operands(struct braces *braces, struct selection *selection,
				   const struct command_line *line)
{
	for (size_t i = 0; i < line->operand_count; i++)
		braces->are_present |= strspn(line->operands[i], "{}") > 0;
	if (!braces->are_present)
		return selection_take_operands(selection, line);

	CLEANUP(scan_deinit) struct scan scan = { .braces = braces };
	for (size_t i = 0; i < line->operand_count; i++)
		TRY(scan_operand(&scan, line->operands[i]));
	if (scan.is_inside)
		return misplaced("a '{' has no '}'");
	if (scan.closed_pairs != SIDES)
		return misplaced("a comparison takes two pairs of braces");

	TRY(vector_push(&scan.taken, NULL));
	struct command_line own = { .operands = scan.taken.items,
				    .operand_count = scan.taken.count - 1 };
	return selection_take_operands(selection, &own);
}

void braces_deinit(struct braces *braces)
{
	string_pool_deinit(&braces->words);
}
