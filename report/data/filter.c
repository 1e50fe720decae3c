// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/filter.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "libbase/comm.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"
#include "report/data/wall_time.h"

typedef SET(uint32_t) value_set;

/* What a specification is matched against: an event id, a CPU, a state, or a string id. */
struct filter_values {
	uint32_t items[2];
	size_t count;
};

/* One item of a specification's list. */
struct filter_term {
	const struct dataset *data;
	enum specification kind;
	const char *text;
	char *real_path; /* the resolved path, if `text` is a path */
	struct number_range range;
	bool is_number;
};

static void term_deinit(struct filter_term *term)
{
	free(term->real_path);
}

static bool is_about_events(enum specification kind)
{
	return kind == SPEC_EVENT || kind == SPEC_COUNT || kind == SPEC_UNIT_MASK;
}

static bool is_about_images(enum specification kind)
{
	return kind >= SPEC_IMAGE && kind <= SPEC_LIB_IMAGE_EXCLUDE;
}

static bool is_exclusion(enum specification kind)
{
	return kind == SPEC_IMAGE_EXCLUDE || kind == SPEC_LIB_IMAGE_EXCLUDE;
}

static bool is_given(const struct filter *filter, enum specification kind)
{
	return word_list_count(&filter->data->selection->specifications[kind]) != 0;
}

static const struct profile_image *image_of(const struct profile *profile,
					    const struct sample_key *site)
{
	return &profile->images.items[profile_leaf(profile, site->node)->image];
}

static struct filter_values values_of(const struct profile *profile, enum specification kind,
				      const struct sample_key *site)
{
	const struct profile_task *task = &profile->tasks.items[site->task];
	switch (kind) {
	case SPEC_IMAGE:
	case SPEC_IMAGE_EXCLUDE:
		return (struct filter_values){ { image_of(profile, site)->path, task->application },
					       task->application ? 2 : 1 };
	case SPEC_LIB_IMAGE:
	case SPEC_LIB_IMAGE_EXCLUDE:
		return (struct filter_values){ { image_of(profile, site)->path }, 1 };
	case SPEC_CPU:
		return (struct filter_values){ { site->cpu }, 1 };
	case SPEC_TGID:
		return (struct filter_values){ { task->pid }, 1 };
	case SPEC_TID:
		return (struct filter_values){ { task->tid }, 1 };
	case SPEC_CGROUP:
		return (struct filter_values){ { task->cgroup }, task->cgroup ? 1 : 0 };
	case SPEC_COMM:
		return (struct filter_values){ { task->comm }, task->comm ? 1 : 0 };
	case SPEC_USER:
		return (struct filter_values){ { site->task }, task->user ? 1 : 0 };
	case SPEC_STATE:
		return (struct filter_values){ { site->state }, site->state ? 1 : 0 };
	default:
		return (struct filter_values){ { site->event }, 1 };
	}
}

/*
 * Collects every value that a specification could match. That includes events without samples, and
 * values whose samples --time has excluded.
 */
static struct error *collect_values(const struct dataset *data, enum specification kind,
				    value_set *all)
{
	const struct profile *profile = &data->profile;

	if (is_about_events(kind)) {
		for (event_id event = 1; event < profile->events.count; event++)
			TRY_ALLOC(table_intern(all, &event));
		return NULL;
	}
	FOR_EACH(count, &profile->counts) {
		struct filter_values values = values_of(profile, kind, &count->site);
		bool exists = count->weight.samples || selection_uses_times(data->selection);
		for (size_t i = 0; exists && i < values.count; i++)
			TRY_ALLOC(table_intern(all, &values.items[i]));
	}
	return NULL;
}

/* Programs ask for "libz.so.1", and the kernel reports "libz.so.1.2.13". */
static bool is_version_of(const char *library, const char *name)
{
	if (!strstr(library, ".so") || !text_starts_with(name, library))
		return false;
	const char *rest = name + strlen(library);
	return *rest == '.' && !rest[strspn(rest, ".0123456789")];
}

static bool matches_path(const struct filter_term *term, const char *path)
{
	/* OProfile's names for the kernel. */
	if (strcmp(path, "[kernel]") == 0 &&
	    (strcmp(term->text, "vmlinux") == 0 || strcmp(term->text, "kallsyms") == 0))
		return true;
	if (strchr(term->text, '/'))
		return pattern_matches(term->text, path) ||
		       (term->real_path && pattern_matches(term->real_path, path));

	const char *name = *path == '/' ? text_base_name(path) : path;
	return pattern_matches(term->text, name) || is_version_of(term->text, name);
}

static uint64_t number_of(const struct filter_term *term, uint32_t value)
{
	if (term->kind == SPEC_USER)
		return term->data->profile.tasks.items[value].uid;
	if (!is_about_events(term->kind))
		return value;
	const struct profile_event *event = &term->data->profile.events.items[value];
	if (term->kind == SPEC_UNIT_MASK)
		return event->unit_mask;
	return event->period ? event->period : dataset_mean_period(term->data, value);
}

/* Returns NULL for a value that is matched by number. */
static const char *name_of(const struct filter_term *term, uint32_t value)
{
	const struct profile *profile = &term->data->profile;
	if (term->kind == SPEC_EVENT)
		return profile_text(profile, profile->events.items[value].key.name);
	if (term->kind == SPEC_STATE)
		return run_state_name(value);
	if (term->kind == SPEC_COMM)
		return profile_text(profile, value);
	if (term->kind == SPEC_USER && !term->is_number)
		return profile_text(profile, profile->tasks.items[value].user);
	if (term->kind == SPEC_UNIT_MASK && !term->is_number)
		return profile_text(profile, profile->events.items[value].unit_mask_name);
	if (term->kind == SPEC_CGROUP || is_about_images(term->kind))
		return names_path(&term->data->names, value);
	return NULL;
}

/* `operf` records this event as cycles, or as cpu-clock where there is no PMU. */
static bool is_oprofile_cycles_alias(const struct filter_term *term, const char *name)
{
	return term->data->selection->acts_as_oprofile &&
	       strcasecmp(term->text, "CPU_CLK_UNHALTED") == 0 &&
	       (text_starts_with(name, "cycles") || text_starts_with(name, "cpu-clock"));
}

static bool term_matches(const struct filter_term *term, uint32_t value)
{
	const char *name = name_of(term, value);
	if (!name) {
		uint64_t number = number_of(term, value);
		return number >= term->range.first && number <= term->range.last;
	}
	if (term->kind == SPEC_CGROUP)
		return pattern_matches_cgroup(term->text, name);
	if (is_about_images(term->kind))
		return matches_path(term, name);
	if (term->kind == SPEC_COMM)
		return comm_matches(term->text, name);
	if (term->kind == SPEC_USER)
		return pattern_matches(term->text, name);
	if (term->kind == SPEC_EVENT && is_oprofile_cycles_alias(term, name))
		return true;
	return strcasecmp(term->text, name) == 0 || pattern_matches(term->text, name);
}

static struct error *explain_number(const struct filter_term *term, const value_set *all)
{
	const char *tag = specification_tag(term->kind);
	struct error *err = error_new("no sample matches %s%s", tag, term->text);
	uint64_t min_distance = UINT64_MAX;
	uint64_t nearest = 0;

	FOR_EACH(value, all) {
		uint64_t number = number_of(term, *value);
		uint64_t distance = MAX(number, term->range.first) - MIN(number, term->range.first);
		if (distance < min_distance && (term->kind != SPEC_CPU || number != CPU_UNKNOWN)) {
			min_distance = distance;
			nearest = number;
		}
	}
	if (min_distance == UINT64_MAX)
		return error_hint(err, "the session has no such numbers: leave %s out", tag);
	return error_hint(err, "the nearest that the session has is %s%" PRIu64, tag, nearest);
}

/* A program's name often differs from its file's, as with a link or a script. */
static bool is_comm(const struct filter_term *term)
{
	const struct profile *profile = &term->data->profile;

	FOR_EACH_DEFINED(task, &profile->tasks) {
		if (comm_matches(term->text, profile_text(profile, task->comm)))
			return true;
	}
	return false;
}

static struct error *describe_no_match(const struct filter_term *term, bool has_values)
{
	const char *text = term->text;
	switch (term->kind) {
	case SPEC_EVENT:
		return error_hint(error_new("the session has no event '%s'", text),
				  "'hotbin report --by event' lists them");
	case SPEC_UNIT_MASK:
		return error_hint(error_new("no event has the unit mask '%s'", text),
				  "the header of 'hotbin report' shows each event's");
	case SPEC_CGROUP:
		return error_hint(
			error_new("no cgroup with samples matches '%s'", text), "%s",
			has_values
				? "'hotbin report --by cgroup' lists them"
				: "the session has no cgroups: record with "
				  "--system-wide, which usually needs root, on Linux 5.7 or later");
	case SPEC_STATE:
		return error_hint(error_new("no thread was sampled while it was %s", text),
				  "'hotbin report --by state' lists the states that have time");
	case SPEC_COMM:
		return error_hint(error_new("no thread with samples is named '%s'", text),
				  "'hotbin report --by comm' lists them");
	case SPEC_USER:
		return error_hint(error_new("no user with samples matches '%s'", text), "%s",
				  has_values ? "'hotbin report --by user' lists them"
					     : "the session has no users, since it was imported or "
					       "made by an earlier release");
	default:
		return error_hint(error_new("no image with samples matches '%s'", text),
				  "'hotbin report -f' lists them; a session is named as "
				  "session:NAME, and its directory with --session-dir");
	}
}

static struct error *explain_no_match(const struct filter_term *term, const value_set *all)
{
	/* The name is spelled correctly, so there is nothing to suggest. */
	if (term->kind == SPEC_STATE)
		return describe_no_match(term, all->count != 0);

	if (term->kind == SPEC_IMAGE && is_comm(term)) {
		AUTO_BUFFER struct buffer word = { 0 };
		text_shell_quote(&word, term->text);
		return error_hint(
			describe_no_match(term, true),
			"a process has that name, though its file has another: write comm:%s",
			buffer_text(&word));
	}

	struct suggestions suggestions = { .wanted = term->text };
	FOR_EACH(value, all) {
		const char *name = name_of(term, *value);
		if (!name)
			return explain_number(term, all);
		bool is_whole = *name != '/' || strchr(term->text, '/');
		if (*name)
			suggestions_add_candidate(&suggestions,
						  is_whole ? name : text_base_name(name));
	}
	return suggestions_add_hint(&suggestions, describe_no_match(term, all->count != 0));
}

/* Sessions hold real paths, and users type "./prog" or "/bin/sh". The file may be gone. */
static struct error *resolve_path(struct filter_term *term)
{
	term->real_path = realpath(term->text, NULL);
	if (term->real_path)
		return NULL;

	const char *name = text_base_name(term->text);
	AUTO_FREE char *directory = strndup(term->text, (size_t)(name - term->text));
	TRY_ALLOC(directory);
	AUTO_FREE char *real = realpath(directory, NULL);
	if (!real || !real[1])
		return NULL;
	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "%s/%s", real, name);
	term->real_path = strdup(buffer_text(&path));
	TRY_ALLOC(term->real_path);
	return buffer_check(&path);
}

static struct error *match_item(struct filter *filter, enum specification kind, const char *text,
				const value_set *all)
{
	CLEANUP(term_deinit) struct filter_term term = { filter->data, kind, .text = text };
	term.is_number = number_range_parse(text, &term.range);
	if (is_about_images(kind) && strchr(text, '/'))
		TRY(resolve_path(&term));

	bool found = false;
	FOR_EACH(value, all) {
		if (!term_matches(&term, *value))
			continue;
		found = true;
		TRY_ALLOC(table_intern(&filter->matches[kind], value));
	}
	return found ? NULL : explain_no_match(&term, all);
}

/*
 * A thread or library may have been idle, so an unmatched item is only a warning if another item
 * matches.
 */
static struct error *match_list(struct filter *filter, enum specification kind)
{
	const struct word_list *list = &filter->data->selection->specifications[kind];
	AUTO_TABLE value_set all = { 0 };
	TRY(collect_values(filter->data, kind, &all));

	size_t misses = 0;
	FOR_EACH(item, &list->words.strings) {
		struct error *err = match_item(filter, kind, item->text, &all);
		if (!err)
			continue;
		bool none_matched = ++misses == word_list_count(list) && !is_exclusion(kind);
		if (none_matched || kind == SPEC_EVENT || err->kind == ERROR_NO_MEMORY)
			return err;
		selection_warn(filter->data->selection, err);
	}
	return NULL;
}

static bool passes(const struct filter *filter, enum specification kind,
		   const struct sample_key *site)
{
	if (!is_given(filter, kind))
		return true;

	struct filter_values values = values_of(&filter->data->profile, kind, site);
	for (size_t i = 0; i < values.count; i++) {
		if (table_find(&filter->matches[kind], &values.items[i]))
			return !is_exclusion(kind);
	}
	return is_exclusion(kind);
}

static struct error *select_events(const struct filter *filter, struct dataset *data)
{
	data->event_is_selected = calloc(data->profile.events.count, sizeof(bool));
	TRY_ALLOC(data->event_is_selected);
	for (event_id event = 0; event < data->profile.events.count; event++) {
		const struct sample_key site = { .event = event };
		data->event_is_selected[event] =
			passes(filter, SPEC_EVENT, &site) &&
			(!is_given(filter, SPEC_STATE) || event_is_wall(&data->profile, event)) &&
			(!data->totals.samples || (passes(filter, SPEC_COUNT, &site) &&
						   passes(filter, SPEC_UNIT_MASK, &site)));
	}
	return NULL;
}

static struct error *find_user_applications(struct filter *filter)
{
	const struct profile *profile = &filter->data->profile;

	FOR_EACH(count, &profile->counts) {
		if (image_of(profile, &count->site)->kind == IMAGE_FILE)
			TRY_ALLOC(
				table_intern(&filter->user_applications,
					     &profile->tasks.items[count->site.task].application));
	}
	return NULL;
}

struct error *filter_init(struct filter *filter, struct dataset *data)
{
	filter->data = data;
	if (is_given(filter, SPEC_STATE))
		TRY(wall_time_require(data, specification_tag(SPEC_STATE)));
	if (data->selection->excludes_dependents)
		TRY(find_user_applications(filter));
	for (enum specification kind = SPEC_IMAGE; kind < SPEC_KINDS; kind++) {
		if (is_given(filter, kind))
			filter->given.items[filter->given.count++] = kind;
	}

	/* Events go first: a side of a comparison needs its event even if nothing else matches. */
	FOR_EACH(kind, &filter->given) {
		if (*kind == SPEC_EVENT || (is_about_events(*kind) && data->totals.samples))
			TRY(match_list(filter, *kind));
	}
	TRY(select_events(filter, data));

	FOR_EACH(kind, &filter->given) {
		if (is_about_events(*kind) || !data->totals.samples)
			continue;
		struct error *err = match_list(filter, *kind);
		if (err) {
			data->empty_selection =
				(struct empty_selection){ EMPTY_BY_SPECIFICATION, *kind };
			return err;
		}
	}
	return NULL;
}

void filter_deinit(struct filter *filter)
{
	for (size_t kind = 0; kind < SPEC_KINDS; kind++)
		table_deinit(&filter->matches[kind]);
	table_deinit(&filter->user_applications);
}

/*
 * An application without a path is known by its thread's name. It is either a kernel thread, whose
 * own image is the kernel, or a process of imported text, whose program is the file of that name.
 */
static bool is_dependent(const struct filter *filter, const struct sample_key *site)
{
	const struct profile *profile = &filter->data->profile;
	const struct profile_image *image = image_of(profile, site);
	string_id application = profile->tasks.items[site->task].application;
	const char *name = profile_text(profile, application);

	if (*name == '/')
		return image->path != application;
	if (!table_find(&filter->user_applications, &application))
		return image->kind != IMAGE_KERNEL;
	return strncmp(text_base_name(profile_text(profile, image->path)), name, MAX_COMM_LENGTH) !=
	       0;
}

/* The first kind that rejects the key; SPEC_KINDS if none does. */
static enum specification first_rejecting_kind(const struct filter *filter,
					       const struct sample_key *site)
{
	FOR_EACH(kind, &filter->given) {
		if (!passes(filter, *kind, site))
			return *kind;
	}
	return SPEC_KINDS;
}

bool filter_matches(const struct filter *filter, const struct sample_key *site)
{
	const struct dataset *data = filter->data;
	return first_rejecting_kind(filter, site) == SPEC_KINDS &&
	       !(data->selection->excludes_dependents && is_dependent(filter, site));
}

struct error *filter_explain_emptiness(const struct filter *filter)
{
	const struct dataset *data = filter->data;
	enum specification last = SPEC_IMAGE;
	uint64_t samples = 0;

	FOR_EACH(count, &data->profile.counts) {
		enum specification kind = first_rejecting_kind(filter, &count->site);
		if (!count->weight.samples || kind < last)
			continue;
		samples = count->weight.samples + (kind == last ? samples : 0);
		last = kind;
	}
	return error_hint(error_new("the selection leaves none of the %" PRIu64 " samples",
				    data->totals.samples),
			  "%s turns away the last %" PRIu64 ": %sleave it out",
			  last == SPEC_KINDS ? "--exclude-dependent" : specification_tag(last),
			  samples,
			  last == SPEC_KINDS   ? ""
			  : is_exclusion(last) ? "exclude less, or "
					       : "widen it, or ");
}
