// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf/trim.h"

#define WORD sizeof(uint64_t)

/* A dump of size 0 means that it was dropped, so an empty dump keeps one word of padding. */
static uint64_t padded_size(const struct trim *trim)
{
	return trim->keeps_stack ? MAX(roundup(trim->stack.left, WORD), WORD) : 0;
}

bool trim_plan(struct trim *trim, const struct decoder *decoder, const struct stack_tops *tops,
	       struct cursor whole, bool keeps_stack)
{
	struct cursor bytes = whole;
	struct record decoded;
	if (!decode_record(decoder, &bytes, &decoded) || decoded.type != RECORD_SAMPLE ||
	    !decoded.sample.stack.at)
		return false;

	/* The layout is: u64 size, the dump, u64 dyn_size. */
	bytes = whole;
	*trim = (struct trim){ .stack = decoded.sample.stack, .keeps_stack = keeps_stack };
	trim->head = cursor_slice(&bytes, (size_t)(trim->stack.at - whole.at) - WORD);
	cursor_bytes(&bytes, cursor_u64(&bytes) + WORD);
	trim->tail = bytes;
	if (tops)
		trim->stack.left = stack_tops_needed(tops, &decoded);
	trim->size = trim->head.left + WORD + (keeps_stack ? (size_t)padded_size(trim) + WORD : 0) +
		     trim->tail.left;
	return trim->size <= whole.left;
}

void trim_write(const struct trim *trim, void *to)
{
	uint64_t padded = padded_size(trim);
	uint64_t used = trim->stack.left;

	uint8_t *at = mempcpy(to, trim->head.at, trim->head.left);
	at = mempcpy(at, &padded, WORD);
	if (trim->keeps_stack) {
		memset(at + padded - WORD, 0, WORD);
		memcpy(at, trim->stack.at, trim->stack.left);
		at = mempcpy(at + padded, &used, WORD);
	}
	memcpy(at, trim->tail.at, trim->tail.left);
	((struct perf_event_header *)to)->size = (uint16_t)trim->size;
}
