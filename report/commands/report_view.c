// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_view.h"

#include "report/commands/oprofile_columns.h"
#include "report/formats/terminal_tree.h"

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

/* The options that shape the summary of applications ask for that one. */
static bool summarizes_threads(const struct report_options *options, const struct dataset *data)
{
	if (!report_options_are_plain(options) || options->order.count ||
	    options->order.is_reversed || options->extras.global_shares || options->threshold > 0)
		return false;
	FOR_EACH(count, &data->counts) {
		if (!(*count)->site.state)
			return false;
	}
	return data->counts.count != 0;
}

/* All programs start in the same few functions, so one tree of them all would mix them up. */
static void adapt_tree_to_terminal(struct view *view, const struct report_options *options,
				   const struct dataset *data)
{
	if (!options->has_threshold)
		view->threshold = TERMINAL_TREE_THRESHOLD;
	if (!view_stack_keys(view).count && !options->merges[MERGE_LIB] &&
	    dataset_has_several_applications(data))
		key_list_add(&view->levels[0], KEY_APPLICATION);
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
		.is_inverted = options->is_inverted,
	};

	if (options->format == FORMAT_XML) {
		add_xml_levels(&view, options);
	} else if (oprofile_columns_apply(options)) {
		view.levels[view.depth++] = oprofile_columns_choose(options, &data, 1);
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
	if (view.kind == VIEW_TREE && report_options_are_for_terminal(options))
		adapt_tree_to_terminal(&view, options, data);
	return view;
}
