// SPDX-License-Identifier: GPL-3.0-or-later
/* Encodes the terms of PMU/TERMS/, by the PMU's format and events directories. */
#include <inttypes.h>
#include <string.h>

#include "collector/events/pmu.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"

struct term_encoder {
	const struct pmu *pmu;
	struct sysfs_names terms;
	struct sysfs_names aliases;
	const char *alias; /* the one that was used, if any */
	struct pmu_event *event;
};

static void encoder_deinit(struct term_encoder *encoder)
{
	sysfs_names_deinit(&encoder->terms);
	sysfs_names_deinit(&encoder->aliases);
}

static __u64 *config_field(struct pmu_event *event, const char *name)
{
	if (strcasecmp(name, "config") == 0)
		return &event->attr.config;
	if (strcasecmp(name, "config1") == 0)
		return &event->attr.config1;
	if (strcasecmp(name, "config2") == 0)
		return &event->attr.config2;
	return strcasecmp(name, "config3") == 0 ? &event->config3 : NULL;
}

/* Reads ranges such as "0-7,32-35". Returns 0 if they are malformed. */
static uint64_t parse_bits(char *ranges)
{
	uint64_t mask = 0;
	while (ranges) {
		char *range = strsep(&ranges, ",");
		const char *start = strsep(&range, "-");
		uint64_t first;
		uint64_t last;
		if (!text_to_u64(start, 10, &first) ||
		    !text_to_u64(range ? range : start, 10, &last) || first > last || last > 63)
			return 0;
		mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
	}
	return mask;
}

/* Spreads `value` over the bits that the term's format names, from the lowest up. */
static struct error *set_bits(const struct term_encoder *encoder, const char *term, uint64_t value)
{
	char format[SYSFS_LINE_BYTES];
	char *ranges = format;
	if (!sysfs_read(format, encoder->pmu->directory, "format/%s", term))
		return error_new("cannot read %s/format/%s", encoder->pmu->directory, term);
	__u64 *field = config_field(encoder->event, strsep(&ranges, ":"));
	uint64_t mask = parse_bits(ranges);
	if (!field || !mask)
		return error_new("hotbin does not support the format in %s/format/%s",
				 encoder->pmu->directory, term);

	uint64_t max = UINT64_MAX >> (64 - __builtin_popcountll(mask));
	if (value > max)
		return error_usage("%s takes at most 0x%" PRIx64 ", not 0x%" PRIx64, term, max,
				   value);
	for (; mask; mask &= mask - 1, value >>= 1)
		*field |= value & 1 ? mask & -mask : 0;
	return NULL;
}

static struct error *explain_unknown_term(const struct term_encoder *encoder, const char *name)
{
	struct suggestions suggestions = { .wanted = name };
	FOR_EACH(term, &encoder->terms)
		suggestions_add_candidate(&suggestions, (*term)->d_name);
	FOR_EACH(alias, &encoder->aliases)
		suggestions_add_candidate(&suggestions, (*alias)->d_name);
	struct error *err = error_usage("%s has no event or term '%s'", encoder->pmu->name, name);
	err = error_hint(err, "'hotbin list --pmu %s' shows them", encoder->pmu->name);
	return suggestions_add_hint(&suggestions, err);
}

/* `text` is NULL for a term without a value, which means 1. */
static struct error *set_term(const struct term_encoder *encoder, const char *name,
			      const char *text)
{
	const char *term = sysfs_names_find(&encoder->terms, name);
	__u64 *field = config_field(encoder->event, name);
	uint64_t value = 1;

	if (!term && !text && *name == 'r' && text_to_u64(name + 1, 16, &value)) {
		encoder->event->attr.config = value;
		return NULL;
	}
	if (!term && !field)
		return explain_unknown_term(encoder, name);
	if (text && !text_to_u64(text, 0, &value))
		return error_usage("%s takes a number, not '%s'", name, text);
	if (term)
		return set_bits(encoder, term, value);
	*field = value;
	return NULL;
}

static bool has_term(const char *terms, const char *name)
{
	size_t length = strlen(name);
	for (const char *at = terms; at; at = strchr(at + 1, ',')) {
		at += strspn(at, ", ");
		if (strncasecmp(at, name, length) == 0 && at[length] == '=')
			return true;
		if (!*at)
			break;
	}
	return false;
}

/* An alias leaves a term to the user by giving it the value "?". */
static struct error *set_alias(struct term_encoder *encoder, const char *alias, const char *typed)
{
	const char *directory = encoder->pmu->directory;
	char line[SYSFS_LINE_BYTES];
	if (encoder->alias)
		return error_usage("it names two events, %s and %s", encoder->alias, alias);
	encoder->alias = alias;
	if (!sysfs_read(line, directory, "events/%s", alias))
		return error_new("cannot read %s/events/%s", directory, alias);

	for (char *rest = line; rest;) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");
		if (!value || strcmp(value, "?") != 0)
			TRY(set_term(encoder, name, value));
		else if (!has_term(typed, name))
			return error_usage("%s needs a value for %s, as in %s/%s,%s=1/", alias,
					   name, encoder->pmu->name, alias, name);
	}

	if (sysfs_read(line, directory, "events/%s.scale", alias))
		encoder->event->scale = strtod(line, NULL);
	if (!sysfs_read(encoder->event->unit, directory, "events/%s.unit", alias))
		encoder->event->unit[0] = '\0';
	return NULL;
}

/* Applies either the aliases in `terms`, or all the rest. */
static struct error *apply(struct term_encoder *encoder, const char *terms, bool wants_aliases)
{
	AUTO_FREE char *copy = strdup(terms);
	TRY_ALLOC(copy);
	for (char *rest = *copy ? copy : NULL; rest;) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");
		const char *alias = value || sysfs_names_find(&encoder->terms, name)
					    ? NULL
					    : sysfs_names_find(&encoder->aliases, name);
		if (alias && wants_aliases)
			TRY(set_alias(encoder, alias, terms));
		else if (!alias && !wants_aliases)
			TRY(set_term(encoder, name, value));
	}
	return NULL;
}

struct error *pmu_encode(const struct pmu *pmu, const char *terms, struct pmu_event *event)
{
	CLEANUP(encoder_deinit) struct term_encoder encoder = { .pmu = pmu, .event = event };

	/* Most other PMUs cannot tell modes apart, and refuse every exclude_ bit. */
	*event = (struct pmu_event){ .attr = { .size = sizeof(event->attr),
					       .type = pmu->type,
					       .exclude_hv = pmu->is_core,
					       .exclude_guest = pmu->is_core } };
	TRY(pmu_list_terms(pmu, &encoder.terms));
	TRY(pmu_list_aliases(pmu, &encoder.aliases));
	TRY(apply(&encoder, terms, true));
	return apply(&encoder, terms, false);
}
