// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin report`: chooses a view and a writer, and runs a dataset through them. */
#include "libbase/message.h"
#include "report/commands/commands.h"
#include "report/commands/report_diff.h"
#include "report/commands/report_view.h"
#include "report/commands/report_writer.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/data/wall_time.h"
#include "report/formats/formats.h"
#include "report/formats/output.h"
#include "report/views/callgraph.h"
#include "report/views/table_builder.h"
#include "report/views/unit_masks.h"

#define MIN_DEFAULT_THRESHOLD 0.001

static bool tree_has_rows(const struct calltree *tree, double threshold)
{
	FOR_EACH(root, &tree->roots) {
		const struct call *calls = tree->calls.items;
		struct weight heaviest = calls[calls[root->top].first_child].total;
		if (weight_percent(heaviest, tree->event_totals[root->group.values[KEY_EVENT]]) >=
		    threshold)
			return true;
	}
	return false;
}

/* A threshold that the user did not ask for must not hide everything. */
static void lower_default_threshold(struct view *view, const struct calltree *tree)
{
	while (view->threshold > 0 && !tree_has_rows(tree, view->threshold))
		view->threshold =
			view->threshold > MIN_DEFAULT_THRESHOLD ? view->threshold / 10 : 0;
}

static struct error *build_view(const struct report_options *options, struct view *view,
				struct dataset *data, struct report_table *table,
				struct calltree *tree, struct thread_summary *threads)
{
	if (view->kind == VIEW_THREADS)
		return thread_summary_build(threads, data,
					    report_options_are_for_terminal(options)
						    ? THREAD_SUMMARY_DETAILED
						    : THREAD_SUMMARY_PLAIN);
	if (view->kind == VIEW_FLAT)
		return report_table_build(table, data, view);
	if (data->totals.samples && !dataset_has_stacks(data))
		return error_hint(error_new("the session has no call stacks"),
				  "record again with -g, as in 'hotbin record -g COMMAND'");
	if (view->kind != VIEW_TREE)
		return callgraph_build(table, data, view);

	struct key_list keys = view_stack_keys(view);
	TRY(calltree_build(tree, data, &keys));
	if (view->is_inverted)
		TRY(calltree_invert(tree, view->threshold));
	if (!options->has_threshold)
		lower_default_threshold(view, tree);
	return view->extras.sources ? calltree_locate(tree, &data->names, view->threshold) : NULL;
}

static bool has_rows(const struct document *document)
{
	if (document->view->kind == VIEW_THREADS)
		return document->threads->rows.count != 0;
	if (document->view->kind != VIEW_TREE)
		return row_has_leaves(document->table, report_table_root(document->table));
	return tree_has_rows(document->tree, document->view->threshold);
}

/* A session with no samples has an empty report, wherever the format can express one. */
static struct error *check_emptiness(const struct report_options *options,
				     const struct document *document)
{
	if (!document->data->totals.samples) {
		struct error *err = advice_explain_no_samples(document->data);
		if (options->format == FORMAT_XML)
			return err;
		message_error(err);
		return NULL;
	}
	if (has_rows(document))
		return NULL;

	bool excludes = word_list_count(&options->selection.excluded_symbols) != 0;
	if (options->threshold > 0)
		return error_hint(
			error_new("no row reaches the threshold of %g%%", options->threshold),
			"lower --threshold, or %s", excludes ? "exclude less" : "leave it out");
	return error_hint(error_new("the selection leaves no function"), "%s",
			  excludes ? "exclude less with --exclude-symbols"
				   : "no selected sample passes through the functions of "
				     "--include-symbols: widen the rest of the selection");
}

static struct error *run(const struct report_options *options, const char *title)
{
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));
	if (key_list_has(&options->by, KEY_STATE))
		TRY(wall_time_require(&data, "--by state"));

	if (options->merges[MERGE_UNIT_MASK])
		TRY(unit_masks_merge(&data));

	struct view view = report_view_choose(options, &data);
	CLEANUP(report_table_deinit) struct report_table table = { 0 };
	CLEANUP(calltree_deinit) struct calltree tree = { 0 };
	CLEANUP(thread_summary_deinit) struct thread_summary threads = { 0 };
	TRY(build_view(options, &view, &data, &table, &tree, &threads));

	/* Print warnings before the report: SIGPIPE ends the program if its reader quits early. */
	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(warnings_gather(&warnings, &data));
	if (!report_holds_warnings(options) || !data.totals.samples)
		warnings_print(&warnings);

	struct document document = {
		.title = title,
		.data = &data,
		.view = &view,
		.tree = &tree,
		.threads = &threads,
		.table = &table,
		.warnings = &warnings,
		.merge_list = options->merge_list,
		.omits_header = options->omits_header,
	};
	TRY(check_emptiness(options, &document));
	return report_write(options, &document);
}

struct error *report_command(int argc, const char **argv)
{
	CLEANUP(report_options_deinit) struct report_options options = { 0 };
	TRY(report_options_parse(&options, argc, argv));
	if (options.line.help_shown)
		return NULL;

	AUTO_SANDBOX struct sandbox sandbox =
		sandbox_of(output_sandbox_policy(options.output_path));
	options.selection.sandbox = &sandbox;
	if (diff_command_has_braces(&options.diff_command)) {
		CLEANUP(report_options_deinit)
		struct report_options after = { .diff_command.side = SIDE_AFTER };
		TRY(report_options_parse(&after, argc, argv));
		sandbox.policy = output_sandbox_policy(after.output_path);
		after.selection.sandbox = &sandbox;
		return report_diff_run(&options, &after);
	}
	if (options.has_limit || options.drift.is_given)
		return arguments_need_comparison(options.has_limit ? "--fail-above" : "--drift");

	AUTO_FREE char *title = arguments_title(argc, argv);
	TRY_ALLOC(title);
	return run(&options, title);
}
