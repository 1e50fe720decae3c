// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "collector/events/open.h"
#include "libbase/file.h"

static bool name_matches(const char *text, const char *glob)
{
	char name[2 * NAME_MAX];
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, " \n"), text);
	return fnmatch(glob, name, FNM_CASEFOLD) == 0;
}

bool listing_matches(const struct list_request *listing, const char *text)
{
	for (const char *const *word = listing->words; *word; word++) {
		if (!strcasestr(text, *word) && !name_matches(text, *word))
			return false;
	}
	return true;
}

enum availability listing_probe(struct perf_event_attr attr, int cpu)
{
	if (cpu >= 0) {
		attr.disabled = 1;
		AUTO_CLOSE int fd = event_open(&attr, -1, cpu, 0);
		return fd < 0 ? DOES_NOT_OPEN : OPENS;
	}

	int errnum = event_probe(&attr, -1);
	if (errnum != EACCES && errnum != EPERM)
		return errnum ? DOES_NOT_OPEN : OPENS;
	attr.exclude_kernel = 1;
	return event_probe(&attr, -1) ? DOES_NOT_OPEN : OPENS_IN_USER_MODE;
}

void listing_add(struct list_request *listing, struct list_section *section,
		 enum availability availability, const char *lines)
{
	static const char *const verdicts[] = { "yes", "user", "no" };

	listing->matched++;
	if (listing->only_available && availability == DOES_NOT_OPEN)
		return;
	if (!section->has_heading)
		printf("%s%s: %s\nopens %-*s description\n", listing->shown ? "\n" : "",
		       section->name, section->description, NAME_WIDTH, "event");
	section->has_heading = true;
	listing->shown++;
	printf("%-5s %s", verdicts[availability], lines);
}

void listing_add_pmu(struct list_request *listing, bool is_present, const char *line)
{
	if (!listing->shown++)
		printf("here  %-*s description\n", NAME_WIDTH, "PMU");
	printf("%-5s %s\n", is_present ? "yes" : "no", line);
}
