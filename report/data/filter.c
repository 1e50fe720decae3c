// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/filter.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "libbase/suggestions.h"
#include "libbase/text.h"

/* The kernel cuts the name of a thread to this. */
#define MAX_COMM_LENGTH 15

typedef SET(uint32_t) subject_set;

/* What a specification is held against: an event id, a CPU, or a value of a task or image. */
struct subjects {
	uint32_t items[2];
	size_t count;
};

/* One item of a specification's list. */
struct wish {
	const struct dataset *data;
	enum specification kind;
	const char *text;
	char *real_path; /* where it leads, if it is a path */
	struct number_range range;
	bool is_number;
};

static void wish_deinit(struct wish *wish)
{
	free(wish->real_path);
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

static bool is_given(const struct criteria *criteria, enum specification kind)
{
	return word_list_count(&criteria->data->selection->specifications[kind]) != 0;
}

static const struct profile_image *image_of(const struct profile *profile,
					    const struct sample_key *site)
{
	return &profile->images.items[profile_leaf(profile, site->node)->image];
}

static struct subjects subjects_of(const struct profile *profile, enum specification kind,
				   const struct sample_key *site)
{
	const struct profile_task *task = &profile->tasks.items[site->task];
	switch (kind) {
	case SPEC_IMAGE:
	case SPEC_IMAGE_EXCLUDE:
		return (struct subjects){ { image_of(profile, site)->path, task->application },
					  task->application ? 2 : 1 };
	case SPEC_LIB_IMAGE:
	case SPEC_LIB_IMAGE_EXCLUDE:
		return (struct subjects){ { image_of(profile, site)->path }, 1 };
	case SPEC_CPU:
		return (struct subjects){ { site->cpu }, 1 };
	case SPEC_TGID:
		return (struct subjects){ { task->pid }, 1 };
	case SPEC_TID:
		return (struct subjects){ { task->tid }, 1 };
	case SPEC_CGROUP:
		return (struct subjects){ { task->cgroup }, task->cgroup ? 1 : 0 };
	default:
		return (struct subjects){ { site->event }, 1 };
	}
}

/* An event counts even if it has no samples, and so does whatever --time has left without any. */
static struct error *gather_subjects(const struct dataset *data, enum specification kind,
				     subject_set *all)
{
	const struct profile *profile = &data->profile;

	if (is_about_events(kind)) {
		for (event_id event = 1; event < profile->events.count; event++)
			TRY_ALLOC(table_intern(all, &event));
		return NULL;
	}
	FOR_EACH(count, &profile->counts) {
		struct subjects subjects = subjects_of(profile, kind, &count->site);
		bool exists = count->weight.samples || data->selection->time.text;
		for (size_t i = 0; exists && i < subjects.count; i++)
			TRY_ALLOC(table_intern(all, &subjects.items[i]));
	}
	return NULL;
}

/* Programs ask for "libz.so.1", and the kernel tells of "libz.so.1.2.13". */
static bool is_version_of(const char *library, const char *name)
{
	if (!strstr(library, ".so") || !text_starts_with(name, library))
		return false;
	const char *rest = name + strlen(library);
	return *rest == '.' && !rest[strspn(rest, ".0123456789")];
}

static bool matches_path(const struct wish *wish, const char *path)
{
	/* OProfile's names for the kernel. */
	if (strcmp(path, "[kernel]") == 0 &&
	    (strcmp(wish->text, "vmlinux") == 0 || strcmp(wish->text, "kallsyms") == 0))
		return true;
	if (strchr(wish->text, '/'))
		return pattern_matches(wish->text, path) ||
		       (wish->real_path && pattern_matches(wish->real_path, path));

	const char *name = *path == '/' ? text_base_name(path) : path;
	return pattern_matches(wish->text, name) || is_version_of(wish->text, name);
}

static uint64_t number_of(const struct wish *wish, uint32_t subject)
{
	if (!is_about_events(wish->kind))
		return subject;
	const struct profile_event *event = &wish->data->profile.events.items[subject];
	if (wish->kind == SPEC_UNIT_MASK)
		return event->unit_mask;
	return event->period ? event->period : dataset_mean_period(wish->data, subject);
}

/* NULL for a subject that is known by its number. */
static const char *name_of(const struct wish *wish, uint32_t subject)
{
	const struct profile *profile = &wish->data->profile;
	if (wish->kind == SPEC_EVENT)
		return profile_text(profile, profile->events.items[subject].key.name);
	if (wish->kind == SPEC_UNIT_MASK && !wish->is_number)
		return profile_text(profile, profile->events.items[subject].unit_mask_name);
	if (wish->kind == SPEC_CGROUP || is_about_images(wish->kind))
		return names_path(&wish->data->names, subject);
	return NULL;
}

static bool is_met(const struct wish *wish, uint32_t subject)
{
	const char *name = name_of(wish, subject);
	if (!name) {
		uint64_t number = number_of(wish, subject);
		return number >= wish->range.first && number <= wish->range.last;
	}
	if (wish->kind == SPEC_CGROUP)
		return pattern_matches_cgroup(wish->text, name);
	if (is_about_images(wish->kind))
		return matches_path(wish, name);
	return strcasecmp(wish->text, name) == 0 || pattern_matches(wish->text, name);
}

static struct error *explain_number(const struct wish *wish, const subject_set *all)
{
	const char *tag = specification_tag(wish->kind);
	struct error *err = error_new("no sample matches %s%s", tag, wish->text);
	uint64_t min_distance = UINT64_MAX;
	uint64_t suggestions = 0;

	FOR_EACH(subject, all) {
		uint64_t number = number_of(wish, *subject);
		uint64_t distance = MAX(number, wish->range.first) - MIN(number, wish->range.first);
		if (distance < min_distance && (wish->kind != SPEC_CPU || number != CPU_UNKNOWN)) {
			min_distance = distance;
			suggestions = number;
		}
	}
	if (min_distance == UINT64_MAX)
		return error_hint(err, "the session has no such numbers: leave %s out", tag);
	return error_hint(err, "the nearest that the session has is %s%" PRIu64, tag, suggestions);
}

static struct error *describe_miss(const struct wish *wish, bool has_subjects)
{
	const char *text = wish->text;
	switch (wish->kind) {
	case SPEC_EVENT:
		return error_hint(error_new("the session has no event '%s'", text),
				  "'hotbin report --by event' lists them");
	case SPEC_UNIT_MASK:
		return error_hint(error_new("no event has the unit mask '%s'", text),
				  "the header of 'hotbin report' shows each event's");
	case SPEC_CGROUP:
		return error_hint(
			error_new("no cgroup with samples matches '%s'", text), "%s",
			has_subjects
				? "'hotbin report --by cgroup' lists them"
				: "the session has no cgroups: record with "
				  "--system-wide, which usually needs root, on Linux 5.7 or later");
	default:
		return error_hint(error_new("no image with samples matches '%s'", text),
				  "'hotbin report -f' lists them; a session is named as "
				  "session:NAME, and its directory with --session-dir");
	}
}

static struct error *explain_miss(const struct wish *wish, const subject_set *all)
{
	struct suggestions suggestions = { .wanted = wish->text };
	FOR_EACH(subject, all) {
		const char *name = name_of(wish, *subject);
		if (!name)
			return explain_number(wish, all);
		bool is_whole = *name != '/' || strchr(wish->text, '/');
		if (*name)
			suggestions_add_candidate(&suggestions,
						  is_whole ? name : text_base_name(name));
	}
	return suggestions_add_hint(&suggestions, describe_miss(wish, all->count != 0));
}

/* Sessions hold real paths, and users type "./prog" or "/bin/sh". The file may be gone. */
static struct error *resolve_path(struct wish *wish)
{
	wish->real_path = realpath(wish->text, NULL);
	if (wish->real_path)
		return NULL;

	const char *name = text_base_name(wish->text);
	AUTO_FREE char *directory = strndup(wish->text, (size_t)(name - wish->text));
	TRY_ALLOC(directory);
	AUTO_FREE char *real = realpath(directory, NULL);
	if (!real || !real[1])
		return NULL;
	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "%s/%s", real, name);
	wish->real_path = strdup(buffer_text(&path));
	TRY_ALLOC(wish->real_path);
	return buffer_check(&path);
}

static struct error *match_item(struct criteria *criteria, enum specification kind,
				const char *text, const subject_set *all)
{
	CLEANUP(wish_deinit) struct wish wish = { criteria->data, kind, .text = text };
	wish.is_number = number_range_parse(text, &wish.range);
	if (is_about_images(kind) && strchr(text, '/'))
		TRY(resolve_path(&wish));

	bool found = false;
	FOR_EACH(subject, all) {
		if (!is_met(&wish, *subject))
			continue;
		found = true;
		TRY_ALLOC(table_intern(&criteria->matches[kind], subject));
	}
	return found ? NULL : explain_miss(&wish, all);
}

/* A thread or library may well have been idle, so one miss among hits is only worth a warning. */
static struct error *match_list(struct criteria *criteria, enum specification kind)
{
	const struct word_list *list = &criteria->data->selection->specifications[kind];
	AUTO_TABLE subject_set all = { 0 };
	TRY(gather_subjects(criteria->data, kind, &all));

	size_t misses = 0;
	FOR_EACH(item, &list->words.strings) {
		struct error *err = match_item(criteria, kind, item->text, &all);
		if (!err)
			continue;
		bool is_last_hope = ++misses == word_list_count(list) && !is_exclusion(kind);
		if (is_last_hope || kind == SPEC_EVENT || err->kind == ERROR_NO_MEMORY)
			return err;
		selection_warn(criteria->data->selection, err);
	}
	return NULL;
}

static bool passes(const struct criteria *criteria, enum specification kind,
		   const struct sample_key *site)
{
	if (!is_given(criteria, kind))
		return true;

	struct subjects subjects = subjects_of(&criteria->data->profile, kind, site);
	for (size_t i = 0; i < subjects.count; i++) {
		if (table_find(&criteria->matches[kind], &subjects.items[i]))
			return !is_exclusion(kind);
	}
	return is_exclusion(kind);
}

static struct error *select_events(const struct criteria *criteria, struct dataset *data)
{
	data->event_is_selected = calloc(data->profile.events.count, sizeof(bool));
	TRY_ALLOC(data->event_is_selected);
	for (event_id event = 0; event < data->profile.events.count; event++) {
		const struct sample_key site = { .event = event };
		data->event_is_selected[event] =
			passes(criteria, SPEC_EVENT, &site) &&
			(!data->totals.samples || (passes(criteria, SPEC_COUNT, &site) &&
						   passes(criteria, SPEC_UNIT_MASK, &site)));
	}
	return NULL;
}

static struct error *find_user_applications(struct criteria *criteria)
{
	const struct profile *profile = &criteria->data->profile;

	FOR_EACH(count, &profile->counts) {
		if (image_of(profile, &count->site)->kind == IMAGE_FILE)
			TRY_ALLOC(
				table_intern(&criteria->user_applications,
					     &profile->tasks.items[count->site.task].application));
	}
	return NULL;
}

struct error *criteria_init(struct criteria *criteria, struct dataset *data)
{
	criteria->data = data;
	if (data->selection->excludes_dependents)
		TRY(find_user_applications(criteria));
	for (enum specification kind = SPEC_IMAGE; kind < SPEC_KINDS; kind++) {
		if (is_given(criteria, kind))
			criteria->given.items[criteria->given.count++] = kind;
	}

	/* Events go first: a side of a comparison needs its event even if nothing else matches. */
	FOR_EACH(kind, &criteria->given) {
		if (*kind == SPEC_EVENT || (is_about_events(*kind) && data->totals.samples))
			TRY(match_list(criteria, *kind));
	}
	TRY(select_events(criteria, data));

	FOR_EACH(kind, &criteria->given) {
		if (is_about_events(*kind) || !data->totals.samples)
			continue;
		struct error *err = match_list(criteria, *kind);
		if (err) {
			data->empty_selection =
				(struct empty_selection){ EMPTY_BY_SPECIFICATION, *kind };
			return err;
		}
	}
	return NULL;
}

void criteria_deinit(struct criteria *criteria)
{
	for (size_t kind = 0; kind < SPEC_KINDS; kind++)
		table_deinit(&criteria->matches[kind]);
	table_deinit(&criteria->user_applications);
}

/*
 * An application without a path is known by its thread's name. It is either a kernel thread, whose
 * own image is the kernel, or a process of imported text, whose program is the file of that name.
 */
static bool is_dependent(const struct criteria *criteria, const struct sample_key *site)
{
	const struct profile *profile = &criteria->data->profile;
	const struct profile_image *image = image_of(profile, site);
	string_id application = profile->tasks.items[site->task].application;
	const char *name = profile_text(profile, application);

	if (*name == '/')
		return image->path != application;
	if (!table_find(&criteria->user_applications, &application))
		return image->kind != IMAGE_KERNEL;
	return strncmp(text_base_name(profile_text(profile, image->path)), name, MAX_COMM_LENGTH) !=
	       0;
}

/* The first kind that turns the site away; SPEC_KINDS if none does. */
static enum specification first_open_error(const struct criteria *criteria,
					   const struct sample_key *site)
{
	FOR_EACH(kind, &criteria->given) {
		if (!passes(criteria, *kind, site))
			return *kind;
	}
	return SPEC_KINDS;
}

bool criteria_admit(const struct criteria *criteria, const struct sample_key *site)
{
	const struct dataset *data = criteria->data;
	return first_open_error(criteria, site) == SPEC_KINDS &&
	       !(data->selection->excludes_dependents && is_dependent(criteria, site));
}

struct error *criteria_explain_emptiness(const struct criteria *criteria)
{
	const struct dataset *data = criteria->data;
	enum specification last = SPEC_IMAGE;
	uint64_t samples = 0;

	FOR_EACH(count, &data->profile.counts) {
		enum specification kind = first_open_error(criteria, &count->site);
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
