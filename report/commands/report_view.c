// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_view.h"

#include "report/data/wall_time.h"

static bool has_several_processes(const struct dataset *data)
{
	const struct profile_task *tasks = data->profile.tasks.items;

	FOR_EACH(count, &data->counts) {
		if (tasks[(*count)->site.task].pid != tasks[data->counts.items[0]->site.task].pid)
			return true;
	}
	return false;
}

/* The column keys that `record -t` and `-c` asked for. Any choice of rows overrides them. */
static struct key_list find_column_keys(const struct report_options *options,
					const struct dataset *data)
{
	struct key_list column_keys = { 0 };

	if (options->kind != VIEW_FLAT || options->by.count)
		return column_keys;
	if (dataset_has_run_flag(data, RUN_SEPARATE_THREAD) && !options->merges[MERGE_TGID]) {
		if (!options->merges[MERGE_TID])
			key_list_add(&column_keys, KEY_TID);
		else if (has_several_processes(data))
			key_list_add(&column_keys, KEY_PID);
	}
	if (dataset_has_run_flag(data, RUN_SEPARATE_CPU) && !options->merges[MERGE_CPU])
		key_list_add(&column_keys, KEY_CPU);
	return column_keys;
}

/* In XML, processes and threads are elements. Only CPUs are classes. */
static void add_xml_levels(struct view *view, const struct report_options *options)
{
	struct key_list column_keys = view->column_keys;
	bool has_processes =
		key_list_has(&column_keys, KEY_TID) || key_list_has(&column_keys, KEY_PID);

	view->column_keys = (struct key_list){ 0 };
	if (key_list_has(&column_keys, KEY_CPU))
		key_list_add(&view->column_keys, KEY_CPU);

	if (has_processes || !options->merges[MERGE_LIB])
		view_add_level(view, KEY_APPLICATION);
	if (has_processes)
		key_list_add(&view->levels[0], KEY_PID);
	if (key_list_has(&column_keys, KEY_TID))
		view_add_level(view, KEY_TID);
	view_add_level(view, KEY_IMAGE);
	view_add_level(view, KEY_SYMBOL);
}

static void add_list_level(struct view *view, const struct report_options *options)
{
	struct key_list *keys = &view->levels[view->depth++];

	/* A tree indents its functions, so the image that it adds must come before them. */
	FOR_EACH(key, &options->by) {
		if (*key == KEY_FUNCTION && options->kind == VIEW_TREE)
			key_list_add(keys, KEY_IMAGE);
		key_list_add(keys, *key);
	}
	if (!options->lists_symbols)
		return;
	key_list_add(keys, KEY_IMAGE);
	if (sort_order_has(&options->order, SORT_APPLICATION))
		key_list_add(keys, KEY_APPLICATION);

	/* In a view of stacks, every row is a frame, and the two keys are the same. */
	if (options->kind == VIEW_FLAT || !key_list_has(keys, KEY_FUNCTION))
		key_list_add(keys, KEY_SYMBOL);
}

/* Whether the report is text, and no option chooses its rows. */
static bool is_plain_text(const struct report_options *options)
{
	return options->format == FORMAT_TEXT && options->kind == VIEW_FLAT && !options->by.count &&
	       !options->lists_symbols && !options->merge_list &&
	       !options->selection.acts_as_oprofile;
}

/* The options that shape the summary of applications ask for that one. */
static bool summarizes_threads(const struct report_options *options, const struct dataset *data)
{
	if (!is_plain_text(options) || options->order.count || options->order.is_reversed ||
	    options->extras.global_shares || options->threshold > 0)
		return false;
	FOR_EACH(count, &data->counts) {
		if (!(*count)->site.state)
			return false;
	}
	return data->counts.count != 0;
}

struct view report_view_choose(const struct report_options *options, const struct dataset *data)
{
	if (summarizes_threads(options, data))
		return (struct view){ .kind = VIEW_THREADS };

	struct view view = {
		.kind = options->kind,
		.column_keys = find_column_keys(options, data),
		.threshold = options->threshold,
		.order = options->order,
		.extras = options->extras,
	};

	if (options->format == FORMAT_XML) {
		add_xml_levels(&view, options);
	} else if (options->lists_symbols || options->by.count) {
		add_list_level(&view, options);
	} else {
		view.is_summary = true;
		if (!options->merges[MERGE_LIB])
			view_add_level(&view, KEY_APPLICATION);
		view_add_level(&view, KEY_IMAGE);
	}
	if (view.extras.details)
		view_add_level(&view, KEY_ADDRESS);
	return view;
}

struct error *report_view_choose_diff(const struct report_options *options, struct view *view)
{
	if (options->format == FORMAT_XML || options->has_xml_flag)
		return error_hint(error_usage("the XML schema has no place for a comparison"),
				  "use --format=json or --format=csv");
	if (options->kind != VIEW_FLAT)
		return error_hint(
			error_usage("a comparison's table shows where samples fell, not stacks"),
			"compare stacks with 'hotbin export --format=html { A } { B }'");

	const struct view_extras *extras = &options->extras;
	if (extras->details || extras->sources || extras->starts)
		return error_hint(error_usage("a comparison has no addresses or lines, which "
					      "move between builds"),
				  "leave out --details, --debug-info and --show-address");
	if (extras->running_totals || options->order.count || options->order.is_reversed)
		return error_hint(
			error_usage("a comparison has a fixed order and no running totals"),
			"leave out --sort, --reverse-sort and --accumulated, or sort its CSV");

	*view = (struct view){ .kind = VIEW_DIFF,
			       .levels[0] = options->by,
			       .depth = 1,
			       .threshold = options->threshold };
	struct key_list *keys = &view->levels[0];
	FOR_EACH(key, keys) {
		if (*key != KEY_APPLICATION && *key != KEY_IMAGE && !key_is_function(*key) &&
		    *key != KEY_STATE)
			return error_hint(
				error_usage("a comparison cannot match rows by %s, since only the "
					    "names of code last from one run or build to the next",
					    key_name(*key)),
				"compare by application, image, symbol or function, or "
				"wall-clock time by state");
	}
	if (!keys->count && !options->lists_symbols) {
		if (!options->merges[MERGE_LIB])
			key_list_add(keys, KEY_APPLICATION);
		key_list_add(keys, KEY_IMAGE);
	}
	if (options->lists_symbols) {
		key_list_add(keys, KEY_IMAGE);
		key_list_add(keys, KEY_SYMBOL);
	}
	return NULL;
}

struct error *report_view_adapt_diff(const struct report_options *options,
				     const struct profile_diff *diff, struct view *view)
{
	for (enum side side = 0; side < SIDES && key_list_has(&options->by, KEY_STATE); side++)
		TRY(wall_time_require(&diff->sides[side].data, "--by state"));
	if (profile_diff_is_wall(diff) && is_plain_text(options))
		view->levels[0] = (struct key_list){ { KEY_STATE, KEY_APPLICATION }, 2 };
	return NULL;
}
