// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_diff.h"

#include "report/commands/oprofile_columns.h"
#include "report/commands/report_writer.h"
#include "report/compare/load.h"
#include "report/data/wall_time.h"
#include "report/formats/terminal_tree.h"

static struct error *check_options(const struct report_options *options)
{
	const struct view_extras *extras = &options->extras;

	if (options->format == FORMAT_XML || options->has_xml_flag)
		return error_hint(error_usage("the XML schema has no place for a comparison"),
				  "use --format=json or --format=csv");
	if (options->kind == VIEW_CALLGRAPH)
		return error_hint(error_usage("a comparison has no place for callers and callees"),
				  "compare stacks with --tree, --tree --invert or --inclusive");
	if (extras->details || extras->sources || extras->starts)
		return error_hint(error_usage("a comparison has no addresses or lines, which "
					      "move between builds"),
				  "leave out --details, --debug-info and --show-address");
	if (extras->running_totals || options->order.count || options->order.is_reversed)
		return error_hint(
			error_usage("a comparison has a fixed order and no running totals"),
			"leave out --sort, --reverse-sort and --accumulated, or sort its CSV");

	FOR_EACH(key, &options->by) {
		if (*key != KEY_APPLICATION && *key != KEY_IMAGE && !key_is_function(*key) &&
		    *key != KEY_STATE)
			return error_hint(
				error_usage("a comparison cannot match rows by %s, since only the "
					    "names of code last from one run or build to the next",
					    key_word(*key)),
				"compare by application, image, symbol or function, or "
				"wall-clock time by state");
	}
	return NULL;
}

/* A tree indents its functions, so they come last. In a stack, the two kinds are the same. */
static struct key_list choose_tree_keys(const struct report_options *options)
{
	struct key_list keys = { 0 };

	FOR_EACH(key, &options->by) {
		if (!key_is_function(*key))
			key_list_add(&keys, *key);
	}
	key_list_add(&keys, KEY_IMAGE);
	key_list_add(&keys, key_list_has(&options->by, KEY_FUNCTION) ? KEY_FUNCTION : KEY_SYMBOL);
	return keys;
}

static struct key_list choose_keys(const struct report_options *options,
				   const struct profile_diff *diff)
{
	struct key_list keys = options->by;
	const struct dataset *sides[] = { &diff->sides[SIDE_BEFORE].data,
					  &diff->sides[SIDE_AFTER].data };

	if (oprofile_columns_apply(options))
		return oprofile_columns_choose(options, sides, SIDES);
	if (options->kind == VIEW_TREE)
		return choose_tree_keys(options);
	if (profile_diff_is_wall(diff) && report_options_are_plain(options))
		return (struct key_list){ { KEY_STATE, KEY_APPLICATION }, 2 };

	if (options->lists_symbols) {
		key_list_add(&keys, KEY_IMAGE);
		if (options->kind == VIEW_FLAT || !key_list_has(&keys, KEY_FUNCTION))
			key_list_add(&keys, KEY_SYMBOL);
	} else if (!keys.count) {
		if (!options->merges[MERGE_LIB])
			key_list_add(&keys, KEY_APPLICATION);
		key_list_add(&keys, KEY_IMAGE);
	}
	return keys;
}

static struct view choose_view(const struct report_options *options,
			       const struct profile_diff *diff)
{
	struct view view = {
		.kind = VIEW_DIFF,
		.compared = options->kind,
		.levels[0] = choose_keys(options, diff),
		.depth = 1,
		.threshold = options->threshold,
		.is_inverted = options->is_inverted,
		.leads_with_change = report_options_are_for_terminal(options),
		.is_oprofile_diff = oprofile_columns_apply(options),
	};
	if (view.leads_with_change && view.compared == VIEW_TREE && !options->has_threshold)
		view.threshold = TERMINAL_TREE_THRESHOLD;
	return view;
}

static struct error *check_sides(const struct report_options *options,
				 const struct profile_diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct dataset *data = &diff->sides[side].data;
		if (key_list_has(&options->by, KEY_STATE))
			TRY(wall_time_require(data, "--by state"));
		if (options->kind != VIEW_FLAT && !dataset_has_stacks(data))
			return error_hint(
				error_new("%s: the session has no call stacks", side_name(side)),
				"record it again with -g, or compare with --symbols");
	}
	return NULL;
}

static struct error *explain_no_rows(const struct comparison *comparison)
{
	if (comparison->has_hidden_rows)
		return error_hint(error_new("no row reaches %g%% on either side",
					    comparison->view->threshold),
				  "lower --threshold, or leave it out");
	return error_hint(error_new("the selection leaves no function"),
			  "exclude less with --exclude-symbols, or widen the selection");
}

struct error *report_diff_run(const struct report_options *before,
			      const struct report_options *after)
{
	TRY(check_options(after));

	CLEANUP(profile_diff_deinit)
	struct profile_diff diff = { .drift_percent = drift_option_percent(after->drift),
				     .merges_unit_masks = after->merges[MERGE_UNIT_MASK] };
	TRY(profile_diff_load(&diff, &before->selection, &after->selection));
	TRY(check_sides(after, &diff));

	struct view view = choose_view(after, &diff);
	CLEANUP(comparison_deinit) struct comparison comparison = { 0 };
	TRY(comparison_build(&comparison, &diff, &view));
	if (!comparison.shown.count && view.threshold > 0 && !after->has_threshold) {
		/* The profile is so even that the terminal's own threshold hides all of it. */
		comparison_deinit(&comparison);
		view.threshold = 0;
		TRY(comparison_build(&comparison, &diff, &view));
	}
	if (!comparison.shown.count)
		return explain_no_rows(&comparison);

	struct document document = {
		.data = &diff.sides[SIDE_AFTER].data,
		.view = &view,
		.comparison = &comparison,
		.omits_header = after->omits_header,
	};
	TRY(report_write(after, &document));
	return after->has_limit ? comparison_check(&comparison, after->fail_above) : NULL;
}
