// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/wall_range.h"

#include <stdio.h>
#include <string.h>

#include "libbase/clock.h"
#include "libbase/text.h"

/* Sums of nanoseconds since 1970 must fit 64 bits. */
#define MAX_SECONDS ((time_t)(INT64_MAX / SECOND))

static bool parse_age(const char *text, uint64_t now, uint64_t *time)
{
	static const char units[] = "smhd";
	static const double seconds[] = { 1, 60, 60 * 60, 24 * 60 * 60 };
	double age = 0;

	do {
		size_t digits = strspn(text, "0123456789.");
		const char *unit = digits && text[digits] ? strchr(units, text[digits]) : NULL;
		char *end = NULL;
		double count = strtod(text, &end);
		if (!unit || end != text + digits)
			return false;
		age += count * seconds[unit - units] * SECOND;
		text += digits + 1;
	} while (*text);
	*time = age < (double)now ? now - (uint64_t)age : 0;
	return true;
}

/* Reads a time in one format, and what may follow it: a fraction of a second, and a time zone. */
static bool parse_time_as(const char *format, const char *text, struct tm parts, uint64_t *time)
{
	const char *rest = strptime(text, format, &parts);
	if (!rest)
		return false;

	uint64_t nanoseconds = text_ends_with(format, "%S") ? text_scan_fraction(&rest, SECOND) : 0;
	struct tm zone = { 0 };
	bool has_zone = *rest;
	if (has_zone && (!(rest = strptime(rest, "%z", &zone)) || *rest))
		return false;

	/* Both functions turn a day that the month lacks into one of the next month. */
	int day = parts.tm_mday;
	parts.tm_isdst = -1;
	time_t seconds = has_zone ? timegm(&parts) - zone.tm_gmtoff : mktime(&parts);
	*time = (uint64_t)seconds * SECOND + nanoseconds;
	return parts.tm_mday == day && seconds >= 0 && seconds < MAX_SECONDS;
}

/* A time without a date is that of `days_ago`. */
static bool parse_time(const char *text, uint64_t now, int days_ago, uint64_t *time)
{
	static const char *const formats[] = {
		"%Y-%m-%dT%H:%M:%S",
		"%Y-%m-%dT%H:%M",
		"%Y-%m-%d %H:%M:%S",
		"%Y-%m-%d %H:%M",
		"%Y-%m-%d",
		"%H:%M:%S",
		"%H:%M",
	};
	struct tm day;
	localtime_r(&(time_t){ (time_t)(now / SECOND) }, &day);
	day = (struct tm){ .tm_year = day.tm_year,
			   .tm_mon = day.tm_mon,
			   .tm_mday = day.tm_mday - days_ago };
	timegm(&day);

	for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
		if (parse_time_as(formats[i], text, day, time))
			return true;
	}
	return false;
}

static struct error *parse(const char *option, const char *text, uint64_t now, int days_ago,
			   uint64_t *time)
{
	if (!text || parse_age(text, now, time) || parse_time(text, now, days_ago, time))
		return NULL;
	return error_hint(error_usage("%s takes an age or a time, not '%s'", option, text),
			  "write 40s, 10m, 2h or 1d for an age; or 14:05, 2026-12-25 or "
			  "2026-12-25T14:05:00Z");
}

struct error *wall_range_resolve(struct wall_range *range, uint64_t now)
{
	TRY(parse("--since", range->since_text, now, 0, &range->since));
	int days_ago = range->since > now;
	TRY(parse("--since", range->since_text, now, days_ago, &range->since));
	TRY(parse("--until", range->until_text, now, days_ago, &range->until));
	if (range->until <= range->since)
		TRY(parse("--until", range->until_text, now, 0, &range->until));

	if (!range->since_text || !range->until_text || range->until > range->since)
		return NULL;
	return error_hint(error_usage("--until %s is not later than --since %s", range->until_text,
				      range->since_text),
			  "--since takes the earlier time, which is the greater age");
}

struct wall_text wall_text_local(uint64_t time)
{
	struct wall_text result = { 0 };
	struct tm parts;

	if (localtime_r(&(time_t){ (time_t)(time / SECOND) }, &parts))
		strftime(result.text, sizeof(result.text), "%F %T", &parts);
	return result;
}

struct wall_text wall_text_utc(uint64_t time)
{
	struct wall_text result = { 0 };
	struct tm parts;

	if (!gmtime_r(&(time_t){ (time_t)(time / SECOND) }, &parts))
		return result;
	size_t length = strftime(result.text, sizeof(result.text), "%FT%T", &parts);
	snprintf(result.text + length, sizeof(result.text) - length, ".%03uZ",
		 (unsigned)(time % SECOND / MILLISECOND));
	return result;
}
