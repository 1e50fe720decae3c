// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/warnings.h"

#include <inttypes.h>

#include "libbase/buffer.h"
#include "libbase/message.h"
#include "report/data/advice.h"
#include "report/data/interpreted.h"
#include "report/debug/debuginfod.h"

/* How many images each warning lists by name. */
#define MAX_IMAGES 3

/*
 * Nearly every recording has samples in some stripped file. Up to these limits, such files get no
 * warning lines of their own.
 */
#define NEGLIGIBLE_SAMPLES 3
#define NEGLIGIBLE_PERCENT 1

struct error *warnings_add(struct warnings *warnings, const char *format, ...)
{
	AUTO_BUFFER struct buffer line = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&line, format, args);
	va_end(args);
	TRY(buffer_check(&line));

	string_id id;
	return string_pool_add_bytes(&warnings->lines, line.bytes.items, line.bytes.count, &id);
}

struct error *warnings_add_share(struct warnings *warnings, uint64_t samples, uint64_t total,
				 const char *description)
{
	if (!samples)
		return NULL;
	return warnings_add(warnings, "%" PRIu64 " sample%s (%.2f%%) %s", samples, plural(samples),
			    100.0 * (double)samples / (double)total, description);
}

static struct error *report_state(struct warnings *warnings, const struct dataset *data)
{
	FOR_EACH(damage, &data->damages)
		TRY(warnings_add(warnings,
				 "the session '%s' is damaged: only the first %" PRIu64
				 " of its %" PRIu64 " bytes were read",
				 damage->name, damage->whole_bytes, damage->file_bytes));
	if (data->live_sessions)
		TRY(warnings_add(
			warnings,
			"the session is still being recorded: these are its samples so far"));
	if (data->profile.stats[STAT_CUT_SHORT] > data->live_sessions + data->damages.count)
		TRY(warnings_add(warnings,
				 "the session is incomplete: its recording was cut short, and "
				 "the last samples are missing"));
	FOR_EACH_DEFINED(note, &data->profile.notes)
		TRY(warnings_add(warnings, "%s", profile_text(&data->profile, note->text)));
	return NULL;
}

static struct error *report_losses(struct warnings *warnings, const struct dataset *data)
{
	static const struct {
		enum stat_kind stat;
		const char *noun;
		const char *description;
	} counters[] = {
		{ STAT_MISSED, "sample", "never taken, because the kernel's timer fired late" },
		{ STAT_AMBIGUOUS, "sample",
		  "ambiguous: a perf map gave their address several names, and the last is shown; "
		  "a jitdump has times" },
		{ STAT_LOST_RECORDS, "record",
		  "of mappings and tasks lost, which can leave samples unmapped" },
		{ STAT_LATE, "record", "arrived out of order" },
	};
	const uint64_t *stats = data->profile.stats;
	uint64_t samples = data->totals.samples;

	AUTO_BUFFER struct buffer lost = { 0 };
	buffer_printf(&lost, "lost while recording; %s makes that less likely",
		      advice_lower_rate(data));
	TRY(warnings_add_share(warnings, stats[STAT_LOST], samples + stats[STAT_LOST],
			       buffer_text(&lost)));
	TRY(buffer_check(&lost));
	TRY(warnings_add_share(
		warnings, stats[STAT_NOT_INTERPRETED], MAX(samples, 1),
		"in an interpreter, with only native frames, as at the start of a process"));
	if (stats[STAT_THROTTLED])
		TRY(warnings_add(warnings,
				 "the kernel throttled sampling %" PRIu64 " time%s; %s avoids that",
				 stats[STAT_THROTTLED], plural(stats[STAT_THROTTLED]),
				 advice_lower_rate(data)));
	for (size_t i = 0; i < ARRAY_COUNT(counters); i++) {
		uint64_t amount = stats[counters[i].stat];
		if (amount)
			TRY(warnings_add(warnings, "%" PRIu64 " %s%s %s", amount, counters[i].noun,
					 plural(amount), counters[i].description));
	}
	return warnings_add_share(warnings, data->totals.unmapped, samples,
				  "unmapped: in no known mapping, shown as " UNKNOWN_NAME);
}

static int compare_problems(const void *left, const void *right)
{
	const struct image_problem *a = left;
	const struct image_problem *b = right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: strcmp(a->path, b->path);
}

/* Lists the costliest images one by one, and sums up the rest. */
static struct error *report_images(struct warnings *warnings, const image_problems *problems,
				   const char *prefix, const char *lack)
{
	uint64_t rest = 0;
	for (size_t i = 0; i < problems->count; i++) {
		const struct image_problem *image = &problems->items[i];
		if (i >= MAX_IMAGES && problems->count > MAX_IMAGES + 1)
			rest += image->samples;
		else
			TRY(warnings_add(warnings, "%s: %s%s (%" PRIu64 " sample%s)", image->path,
					 prefix, image->problem, image->samples,
					 plural(image->samples)));
	}
	if (problems->count <= MAX_IMAGES + 1)
		return NULL;
	return warnings_add(warnings, "%zu more images lack %s (%" PRIu64 " sample%s)",
			    problems->count - MAX_IMAGES, lack, rest, plural(rest));
}

static uint64_t sum_samples(const image_problems *images)
{
	uint64_t samples = 0;

	FOR_EACH(image, images)
		samples += image->samples;
	return samples;
}

static void put_paths(struct buffer *out, const image_problems *images)
{
	for (size_t i = 0; i < MIN(images->count, MAX_IMAGES); i++)
		buffer_printf(out, "%s%s", i ? ", " : "", images->items[i].path);
	if (images->count > MAX_IMAGES)
		buffer_printf(out, " and %zu more", images->count - MAX_IMAGES);
}

/* Most libraries lack debug data, so they share one line. */
static struct error *report_no_line_info(struct warnings *warnings, const struct dataset *data,
					 const image_problems *images, const char *cause)
{
	AUTO_BUFFER struct buffer description = { 0 };

	buffer_printf(&description, "without a line, %s: ", cause);
	put_paths(&description, images);
	TRY(warnings_add_share(warnings, sum_samples(images), data->selected_samples,
			       buffer_text(&description)));
	return buffer_check(&description);
}

/* With `spares_owned`, it leaves out the samples that take the line of an interpreted caller. */
static void sum_by_leaf_image(const struct dataset *data, bool spares_owned, uint64_t *samples)
{
	FOR_EACH(count, &data->counts) {
		node_id leaf = (*count)->site.node;
		if (!spares_owned || !interpreted_context(data, leaf).owner)
			samples[profile_leaf(&data->profile, leaf)->image] +=
				(*count)->weight.samples;
	}
}

static struct error *find_no_line_info(const struct dataset *data, enum lines_state state,
				       image_problems *images)
{
	const struct profile *profile = &data->profile;
	const struct names *names = &data->names;
	AUTO_FREE uint64_t *samples = calloc(profile->images.count, sizeof(*samples));
	TRY_ALLOC(samples);

	bool is_refused = state == LINES_REFUSED;
	bool is_summed = false;
	for (image_id id = 1; id < profile->images.count; id++) {
		if (lines_state(&names->lines, id) != state)
			continue;
		if (!is_summed)
			sum_by_leaf_image(data, !is_refused && data->selection->leaf_keys.has_line,
					  samples);
		is_summed = true;

		string_id path = profile->images.items[id].path;
		struct image_problem image = {
			.path = is_refused ? names_path(names, path)
					   : names_path_label(names, path),
			.problem = lines_problem(&names->lines, id)->message,
			.image = id,
			.samples = samples[id],
		};
		if (is_refused || image.samples)
			TRY(vector_push(images, image));
	}
	vector_sort(images, compare_problems);
	return NULL;
}

static struct error *report_split_units(struct warnings *warnings, const struct dataset *data)
{
	for (image_id id = 1; id < data->profile.images.count; id++) {
		struct error *problem = lines_check_inlines(&data->names.lines, id);
		if (!problem)
			continue;
		struct error *err =
			warnings_add(warnings, "%s: inlined calls are missing: %s",
				     names_path(&data->names, data->profile.images.items[id].path),
				     problem->message);
		error_destroy(problem);
		TRY(err);
	}
	return NULL;
}

/* Sets *wants_files if supplying binaries or debug files would help. */
static struct error *report_absent_lines(struct warnings *warnings, const struct dataset *data,
					 bool *wants_files)
{
	AUTO_VECTOR image_problems absent = { 0 };
	AUTO_VECTOR image_problems of_runtimes = { 0 };
	AUTO_VECTOR image_problems others = { 0 };

	TRY(find_no_line_info(data, LINES_ABSENT, &absent));
	FOR_EACH(image, &absent) {
		bool is_runtime = data->selection->leaf_keys.has_line &&
				  interpreted_is_runtime_image(data, image->image);
		TRY(vector_push(is_runtime ? &of_runtimes : &others, *image));
	}
	*wants_files |= others.count != 0;
	TRY(report_no_line_info(warnings, data, &of_runtimes, OUTSIDE_INTERPRETED_CODE));
	return report_no_line_info(warnings, data, &others, "for lack of debug data");
}

/* Sets *wants_files as above. */
static struct error *report_debug_data(struct warnings *warnings, const struct dataset *data,
				       bool *wants_files)
{
	const struct names *names = &data->names;
	AUTO_VECTOR image_problems refused = { 0 };
	TRY(find_no_line_info(data, LINES_REFUSED, &refused));
	TRY(report_images(warnings, &refused, "no lines or inlined calls: ", "usable files"));
	*wants_files |= refused.count != 0;
	TRY(report_split_units(warnings, data));
	if (!names->source_lines.count)
		return NULL;

	TRY(report_absent_lines(warnings, data, wants_files));

	AUTO_VECTOR image_problems unidentified = { 0 };
	TRY(find_no_line_info(data, LINES_UNIDENTIFIED, &unidentified));
	TRY(report_no_line_info(warnings, data, &unidentified,
				"since the session does not say which build it was"));
	if (sum_samples(&unidentified))
		return warnings_add(warnings, "to get their lines, import with --binary FILE");
	if (refused.count || names->source_lines.count != 1 || names->source_lines.items[0].text)
		return NULL;
	return warnings_add(warnings, "no sample has a line: that takes binaries built with -g, or "
				      "their debug packages");
}

/* Images that share a path and a problem, as the generated code of many processes does, add up. */
static struct error *find_problems(struct warnings *warnings, const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	struct cost {
		struct problem_key {
			string_id path;
			string_id problem;
			uint32_t code;
		} cause;
		uint64_t samples;
	};
	AUTO_TABLE TABLE(struct problem_key, struct cost) costs = { 0 };

	FOR_EACH_DEFINED(image, &profile->images) {
		uint64_t samples = data->unnamed_samples[table_index(&profile->images, image)];
		if (!image->problem || !samples)
			continue;
		struct problem_key cause = { image->path, image->problem, image->cause };
		struct cost *cost = table_intern(&costs, &cause);
		TRY_ALLOC(cost);
		cost->samples += samples;
	}
	FOR_EACH(cost, &costs) {
		struct image_problem problem = {
			.path = profile_text(profile, cost->cause.path),
			.problem = profile_text(profile, cost->cause.problem),
			.cause = cost->cause.code,
			.samples = cost->samples,
		};
		TRY(vector_push(&warnings->problems, problem));
	}
	vector_sort(&warnings->problems, compare_problems);
	return NULL;
}

/* Sets *wants_files as above. Only a stripped image can be named after its recording. */
static struct error *report_unnamed(struct warnings *warnings, const struct dataset *data,
				    bool *wants_files)
{
	AUTO_VECTOR image_problems stripped = { 0 };
	AUTO_VECTOR image_problems others = { 0 };
	FOR_EACH(image, &warnings->problems) {
		bool is_stripped = image->cause == CAUSE_NO_DEBUG_FILE;
		TRY(vector_push(is_stripped ? &stripped : &others, *image));
	}
	uint64_t cost = sum_samples(&stripped);
	bool is_negligible = cost <= NEGLIGIBLE_SAMPLES ||
			     cost < data->totals.samples * NEGLIGIBLE_PERCENT / 100;
	*wants_files |= !is_negligible;

	AUTO_BUFFER struct buffer description = { 0 };
	buffer_put_text(&description, "unnamed: in code that has no symbol");
	if (cost && is_negligible) {
		buffer_printf(&description, "; %" PRIu64 " in the stripped ", cost);
		put_paths(&description, &stripped);
	}
	TRY(warnings_add_share(warnings, data->totals.unnamed, data->totals.samples,
			       buffer_text(&description)));
	TRY(report_images(warnings, is_negligible ? &others : &warnings->problems, "", "symbols"));
	return buffer_check(&description);
}

static struct error *report_missing_methods(struct warnings *warnings, const struct dataset *data)
{
	static const struct {
		enum frame_flag flag;
		const char *description;
	} kinds[] = {
		{ FRAME_FUNCTION_GONE,
		  "with Interpreter in place of a method: the JVM had exited, or may have unloaded "
		  "or redefined the method, before it could be read" },
		{ FRAME_IN_HEAP, "with " IN_HEAP_NAME " in place of some callers: a virtual thread "
				 "had yielded, and they were not yet back on the stack" },
	};

	uint32_t flags_present = 0;
	FOR_EACH_DEFINED(frame, &data->profile.frames)
		flags_present |= frame->flags;

	for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
		if (!(flags_present & kinds[i].flag))
			continue;
		uint64_t samples;
		TRY(interpreted_count_flagged(data, kinds[i].flag, &samples));
		TRY(warnings_add_share(warnings, samples, data->selected_samples,
				       kinds[i].description));
	}
	return NULL;
}

/* Missing symbols are no concern of a report that has left the native code out. */
static bool may_show_unnamed_code(const struct dataset *data)
{
	const struct selection *selection = data->selection;

	if (selection->leaf_keys.has_only_line && data->interpreter_contexts)
		return false;
	if (!data->names.hides_functions)
		return true;
	FOR_EACH(function, &data->names.functions) {
		if (!function->raw_name && !function->is_hidden)
			return true;
	}
	return false;
}

struct error *warnings_gather(struct warnings *warnings, const struct dataset *data)
{
	bool wants_files = false;

	TRY(report_state(warnings, data));
	TRY(report_losses(warnings, data));
	TRY(find_problems(warnings, data));
	if (may_show_unnamed_code(data))
		TRY(report_unnamed(warnings, data, &wants_files));
	TRY(report_missing_methods(warnings, data));
	TRY(warnings_gather_stacks(warnings, data));
	TRY(report_debug_data(warnings, data, &wants_files));
	if (!wants_files)
		return NULL;
	if (data->selection->keeps_recorded_names)
		return warnings_add(
			warnings,
			"to supply what is missing, install debug packages, and start again");
	if (debuginfod_lacks_library())
		return warnings_add(warnings, "DEBUGINFOD_URLS is set, but nothing was downloaded: "
					      "install libdebuginfod.so.1");
	return warnings_add(warnings,
			    "to supply what is missing, install debug packages, set "
			    "DEBUGINFOD_URLS, or name a place with --image-path or --root");
}

void warnings_deinit(struct warnings *warnings)
{
	vector_deinit(&warnings->problems);
	buffer_deinit(&warnings->hint);
	string_pool_deinit(&warnings->lines);
}

void warnings_print(const struct warnings *warnings)
{
	FOR_EACH(line, &warnings->lines.strings)
		message("%s", line->text);
}
