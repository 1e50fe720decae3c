// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/time_range.h"

#include "libbase/text.h"

/* Parses the digits directly, because a double would round a timestamp that was copied exactly. */
static bool scan_seconds(const char **at, uint64_t *microseconds)
{
	const char *start = *at;
	uint64_t seconds = 0;
	if (**at != '.' && (!text_scan_u64(at, 10, &seconds) || seconds > UINT64_MAX / SECOND))
		return false;
	*microseconds =
		seconds * MICROSECONDS_PER_SECOND + text_scan_fraction(at, MICROSECONDS_PER_SECOND);
	return *at > start;
}

static bool scan_bound(const char **at, char end, struct time_bound *bound)
{
	if (**at == end)
		return true;
	bound->is_given = true;
	bound->is_relative = **at == '+';
	*at += bound->is_relative;
	return scan_seconds(at, &bound->microseconds) && **at == end;
}

struct error *time_range_parse(struct time_range *range, const char *text)
{
	*range = (struct time_range){ .text = text };
	const char *at = text;
	bool has_from = scan_bound(&at, '-', &range->from);
	at += has_from;
	if (!has_from || !scan_bound(&at, '\0', &range->to))
		return error_hint(
			error_usage("--time takes FROM-TO in seconds, not '%s'", text),
			"write 812.5-813 for times as 'hotbin script' prints them, or +0.5-+2 to "
			"count from the first sample; either end may be left out");

	if (range->to.is_given && range->to.is_relative == range->from.is_relative &&
	    range->to.microseconds < range->from.microseconds)
		return error_usage("--time %s ends before it begins", text);
	return NULL;
}

int time_range_compare(const struct time_range *range, uint64_t time, uint64_t offset)
{
	if ((range->from.is_relative ? offset : time) < range->from.microseconds)
		return -1;
	return range->to.is_given &&
	       (range->to.is_relative ? offset : time) > range->to.microseconds;
}
