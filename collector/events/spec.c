// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/spec.h"

#include <ctype.h>
#include <string.h>

#include "libbase/command.h"
#include "libbase/text.h"

/* The kernel takes periods as signed numbers. */
#define MAX_PERIOD ((uint64_t)INT64_MAX)

enum choice {
	UNSET,
	OFF,
	ON,
};

struct modes {
	enum choice user;
	enum choice kernel;
};

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

/* What follows `key` in `field`, or NULL if the field starts otherwise. */
static const char *value_of(const char *field, const char *key)
{
	return strncasecmp(field, key, strlen(key)) == 0 ? field + strlen(key) : NULL;
}

static struct error *parse_choice(const char *what, const char *text, enum choice *choice)
{
	if (!consists_of(text, "01") || text[1])
		return error_usage("%s takes 0 or 1, not '%s'", what, text);
	*choice = *text == '1' ? ON : OFF;
	return NULL;
}

static struct error *parse_rate(struct event_spec *spec, const char *what, const char *text,
				uint64_t max, uint64_t *rate)
{
	if (spec->period || spec->frequency)
		return error_hint(error_usage("it has two rates"),
				  "give one of period=EVENTS and freq=HZ");
	return command_number(what, text, 1, max, rate);
}

static bool is_rate(const char *field)
{
	return value_of(field, "period=") || value_of(field, "freq=");
}

static struct error *parse_named_rate(struct event_spec *spec, const char *field)
{
	const char *period = value_of(field, "period=");
	return period ? parse_rate(spec, "period", period, MAX_PERIOD, &spec->period)
		      : parse_rate(spec, "freq", value_of(field, "freq="), UINT32_MAX,
				   &spec->frequency);
}

static struct error *parse_letters(struct event_spec *spec, const char *field, struct modes *modes)
{
	for (; *field; field++) {
		int letter = tolower((unsigned char)*field);
		if (letter == 'u')
			modes->user = ON;
		else if (letter == 'k')
			modes->kernel = ON;
		else if (++spec->precision > 3)
			return error_usage("the highest precision is ppp");
		if (letter == 'p')
			spec->wants_max_precision = *field == 'P' && spec->precision == 1;
	}
	return NULL;
}

static struct error *parse_attribute(struct event_spec *spec, const char *field,
				     struct modes *modes)
{
	if (!*field)
		return error_usage("nothing follows a colon");
	if (consists_of(field, "ukpUKP"))
		return parse_letters(spec, field, modes);
	if (value_of(field, "u="))
		return parse_choice("u", value_of(field, "u="), &modes->user);
	if (value_of(field, "k="))
		return parse_choice("k", value_of(field, "k="), &modes->kernel);
	if (is_rate(field))
		return parse_named_rate(spec, field);
	buffer_printf(&spec->attributes, ":%s", field);
	return NULL;
}

static struct error *parse_libpfm(struct event_spec *spec, char *rest)
{
	struct modes modes = { UNSET, UNSET };
	while (rest)
		TRY(parse_attribute(spec, strsep(&rest, ":"), &modes));

	/* Naming one mode leaves out the other. */
	spec->excludes_user = modes.user == OFF || (modes.user == UNSET && modes.kernel == ON);
	spec->excludes_kernel = modes.kernel == OFF || (modes.kernel == UNSET && modes.user == ON);
	spec->requires_kernel = modes.kernel == ON;
	return NULL;
}

static const char *next_field(char **rest)
{
	return *rest ? strsep(rest, ":") : "";
}

static struct error *parse_ocount(struct event_spec *spec, char *rest)
{
	const char *mask = next_field(&rest);
	if (consists_of(mask, "ukpUKP"))
		return error_usage("expected a unit mask, not '%s'", mask);
	if (*mask && !text_to_u64(mask, 0, &spec->unit_mask))
		buffer_printf(&spec->attributes, ":%s", mask);

	struct modes modes = { UNSET, UNSET };
	const char *kernel = next_field(&rest);
	const char *user = next_field(&rest);
	if (*kernel)
		TRY(parse_choice("the kernel field", kernel, &modes.kernel));
	if (*user)
		TRY(parse_choice("the user field", user, &modes.user));
	if (rest)
		return error_usage("it has more than five fields");

	/* Scripts write ":1:1" out of habit, so it does not count as requiring kernel mode. */
	spec->excludes_user = modes.user == OFF;
	spec->excludes_kernel = modes.kernel == OFF;
	return NULL;
}

static struct error *parse_oprofile(struct event_spec *spec, char *rest)
{
	TRY(parse_rate(spec, "the count", next_field(&rest), MAX_PERIOD, &spec->period));
	return parse_ocount(spec, rest);
}

/* Whether `rest` is ocount's UNITMASK[:KERNEL[:USER]], and not a count or libpfm4's attributes. */
static bool is_ocount_form(const char *rest)
{
	const char *modes = strchrnul(rest, ':');
	const char *end = rest;
	uint64_t number;

	if (strlen(modes) > strlen(":1:1") || modes[strspn(modes, ":01")])
		return false;
	if (text_scan_u64(&end, 0, &number) && end == modes)
		return number <= UINT8_MAX || rest[1] == 'x';
	return *modes;
}

static struct error *parse_term(struct event_spec *spec, const char *term)
{
	if (is_rate(term))
		return parse_named_rate(spec, term);

	const char *label = value_of(term, "name=");
	if (!label) {
		buffer_printf(&spec->terms, "%s%s", spec->terms.bytes.count ? "," : "", term);
		return *term ? NULL : error_usage("it has an empty term");
	}

	size_t length = strlen(label);
	size_t quotes = length >= 2 && *label == '\'' && label[length - 1] == '\'';
	if (length == 2 * quotes || spec->label.bytes.count)
		return error_usage("name= takes one name");
	for (const char *at = label; *at; at++) {
		if (!isgraph((unsigned char)*at))
			return error_usage("name= takes only visible ASCII characters");
	}
	buffer_put(&spec->label, label + quotes, length - 2 * quotes);
	return NULL;
}

/* Takes PMU/TERMS/ or NAME/TERMS/. `rest` gets the modifiers, which follow with no colon. */
static struct error *parse_pmu_name(struct event_spec *spec, char *text, char **rest)
{
	const char *pmu = strsep(&text, "/");
	char *terms = strsep(&text, "/");
	if (!*pmu || !text)
		return error_hint(error_usage("it lacks %s", *pmu ? "its second slash" : "a PMU"),
				  "write PMU/TERMS/, as in cpu/event=0x3c,umask=0/");
	buffer_put_text(&spec->name, pmu);
	spec->has_slashes = true;
	for (terms = *terms ? terms : NULL; terms;) {
		const char *term = strsep(&terms, ",");
		TRY(parse_term(spec, term + strspn(term, " ")));
	}
	*rest = *text ? text + (*text == ':') : NULL;
	return NULL;
}

/* Takes [PMU::]NAME or SYSTEM:NAME, and sets `rest` to the fields that follow. */
static struct error *parse_name(struct event_spec *spec, char *text, char **rest)
{
	char *colon = strchr(text, ':');
	if (colon && (colon[1] == ':' || spec->tracepoint))
		colon = strchr(colon + 2, ':');
	*rest = colon ? colon + 1 : NULL;
	if (colon)
		*colon = '\0';
	if (!*text || text_ends_with(text, "::"))
		return error_hint(error_usage("it has no name"), "'hotbin list' shows the events");
	buffer_put_text(&spec->name, text);
	return NULL;
}

static struct error *parse(struct event_spec *spec, char *text, bool counting)
{
	char *rest = NULL;
	TRY(strchr(text, '/') ? parse_pmu_name(spec, text, &rest) : parse_name(spec, text, &rest));

	/* These have no unit masks, so any number but 0 is a count. */
	if (rest && *rest != '0' && (spec->tracepoint || spec->has_slashes))
		counting = false;

	size_t digits = rest ? strspn(rest, "0123456789") : 0;
	if (counting && rest && is_ocount_form(rest))
		TRY(error_hint(parse_ocount(spec, rest),
			       "write NAME[:UNITMASK[:KERNEL[:USER]]], as in cycles:0:0:1"));
	else if (digits && (rest[digits] == ':' || !rest[digits]))
		TRY(error_hint(parse_oprofile(spec, rest),
			       "write NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], as in "
			       "cycles:100000:0:0:1, or NAME:period=COUNT:u"));
	else
		TRY(parse_libpfm(spec, rest));

	if (spec->excludes_user && spec->excludes_kernel)
		return error_usage(
			"it leaves out both user and kernel mode, so nothing would count");
	spec->requires_kernel |= spec->excludes_user;
	TRY_ALLOC(!spec->name.failed && !spec->attributes.failed && !spec->terms.failed);
	return buffer_check(&spec->label);
}

size_t event_spec_tracepoint_length(const char *typed)
{
	size_t system = strcspn(typed, ":/");
	if (!system || typed[system] != ':')
		return 0;

	const char *name = typed + system + 1;
	size_t length = strcspn(name, ":/");
	const char *number_end = name;
	uint64_t number;
	bool is_modifier = strspn(name, "ukpUKP") == length || memchr(name, '=', length) ||
			   strspn(name, "0123456789") == length ||
			   (text_scan_u64(&number_end, 0, &number) && number_end == name + length);
	return is_modifier ? 0 : system + 1 + length;
}

struct error *event_spec_parse(struct event_spec *spec, const char *typed, bool counting)
{
	AUTO_FREE char *text = strdup(typed);
	TRY_ALLOC(text);
	spec->typed = typed;
	return error_context(parse(spec, text, counting), "event '%s'", typed);
}

void event_spec_deinit(struct event_spec *spec)
{
	buffer_deinit(&spec->name);
	buffer_deinit(&spec->attributes);
	buffer_deinit(&spec->terms);
	buffer_deinit(&spec->label);
}

void event_spec_apply(const struct event_spec *spec, struct perf_event_attr *attr)
{
	attr->exclude_user |= spec->excludes_user;
	attr->exclude_kernel |= spec->excludes_kernel;
	if (spec->precision && !spec->wants_max_precision)
		attr->precise_ip = spec->precision & 3U;
	if (spec->period || spec->frequency) {
		attr->freq = spec->frequency != 0;
		attr->sample_period = attr->freq ? spec->frequency : spec->period;
	}
}

struct error *event_spec_refuse_attributes(struct event_spec *spec)
{
	if (spec->unit_mask)
		return error_usage("it has no unit masks");
	if (!spec->attributes.bytes.count)
		return NULL;
	return error_hint(
		error_usage("it has no modifier '%s'", buffer_text(&spec->attributes) + 1),
		"the modifiers are u, k, p, P, period=EVENTS and freq=HZ");
}
