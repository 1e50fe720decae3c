// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin report`: chooses a view and a writer, and runs a dataset through them. */
#include "libbase/message.h"
#include "report/commands/commands.h"
#include "report/commands/report_view.h"
#include "report/compare/load.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/data/wall_time.h"
#include "report/formats/formats.h"
#include "report/formats/output.h"
#include "report/views/callgraph.h"
#include "report/views/table_builder.h"
#include "report/views/unit_masks.h"

static const struct {
	struct error *(*write)(const struct document *document, struct output *output);
	bool holds_warnings;
} writers[] = {
	[FORMAT_TEXT] = { write_text_report, false },
	[FORMAT_XML] = { write_xml_report, true },
	[FORMAT_JSON] = { write_json_report, true },
	[FORMAT_CSV] = { write_csv_report, false },
};

static struct error *build_view(const struct view *view, struct dataset *data,
				struct report_table *table, struct calltree *tree,
				struct thread_summary *threads)
{
	if (view->kind == VIEW_THREADS)
		return thread_summary_build(threads, data);
	if (view->kind == VIEW_FLAT)
		return report_table_build(table, data, view);
	if (data->totals.samples && !dataset_has_stacks(data))
		return error_hint(error_new("the session has no call stacks"),
				  "record again with -g, as in 'hotbin record -g COMMAND'");
	if (view->kind != VIEW_TREE)
		return callgraph_build(table, data, view);

	struct key_list keys = view_stack_keys(view);
	TRY(calltree_build(tree, data, &keys));
	return view->extras.sources ? calltree_locate(tree, &data->names, view->threshold) : NULL;
}

static bool has_rows(const struct document *document)
{
	const struct calltree *tree = document->tree;

	if (document->view->kind == VIEW_THREADS)
		return document->threads->rows.count != 0;
	if (document->view->kind != VIEW_TREE)
		return row_has_leaves(document->table, report_table_root(document->table));
	FOR_EACH(root, &tree->roots) {
		const struct call *calls = tree->calls.items;
		struct weight heaviest = calls[calls[root->top].first_child].total;
		if (weight_percent(heaviest, tree->event_totals[root->group.values[KEY_EVENT]]) >=
		    document->view->threshold)
			return true;
	}
	return false;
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

static struct error *write_document(const struct report_options *options,
				    const struct document *document)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, options->output_path));
	TRY(writers[options->format].write(document, &output));
	return output_finish(&output);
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
	TRY(build_view(&view, &data, &table, &tree, &threads));

	/* Print warnings before the report: SIGPIPE ends the program if its reader quits early. */
	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(warnings_gather(&warnings, &data));
	if (!writers[options->format].holds_warnings || !data.totals.samples)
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
	return write_document(options, &document);
}

static struct error *run_diff(const struct report_options *before,
			      const struct report_options *after)
{
	struct view view;
	TRY(report_view_choose_diff(after, &view));

	CLEANUP(profile_diff_deinit)
	struct profile_diff diff = { .merges_unit_masks = after->merges[MERGE_UNIT_MASK] };
	TRY(profile_diff_load(&diff, &before->selection, &after->selection));
	TRY(report_view_adapt_diff(after, &diff, &view));
	CLEANUP(comparison_deinit) struct comparison comparison = { 0 };
	TRY(comparison_build(&comparison, &diff, &view));

	struct document document = {
		.data = &diff.sides[SIDE_AFTER].data,
		.view = &view,
		.comparison = &comparison,
		.omits_header = after->omits_header,
	};
	TRY(write_document(after, &document));
	return after->has_limit ? comparison_check(&comparison, after->fail_above) : NULL;
}

struct error *report_command(int argc, const char **argv)
{
	CLEANUP(report_options_deinit) struct report_options options = { 0 };
	TRY(report_options_parse(&options, argc, argv));
	if (options.line.help_shown)
		return NULL;

	struct sandbox_policy sandbox = output_sandbox_policy(options.output_path);
	options.selection.sandbox = &sandbox;
	if (diff_command_has_braces(&options.diff_command)) {
		CLEANUP(report_options_deinit)
		struct report_options after = { .diff_command.side = SIDE_AFTER };
		TRY(report_options_parse(&after, argc, argv));
		sandbox = output_sandbox_policy(after.output_path);
		after.selection.sandbox = &sandbox;
		return run_diff(&options, &after);
	}
	if (options.has_limit)
		return error_hint(error_usage("--fail-above needs a comparison"),
				  "add '{ session:previous } { session:current }'");

	AUTO_FREE char *title = arguments_title(argc, argv);
	TRY_ALLOC(title);
	return run(&options, title);
}
