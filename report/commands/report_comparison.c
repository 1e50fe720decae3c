// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_comparison.h"

#include "report/compare/comparison.h"

static struct error *choose_keys(const struct report_options *options, struct key_list *keys)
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

	*keys = options->by;
	FOR_EACH(key, keys) {
		if (*key != KEY_APPLICATION && *key != KEY_IMAGE && *key != KEY_SYMBOL)
			return error_hint(
				error_usage("a comparison cannot match rows by %s, since only the "
					    "names of code last from one run or build to the next",
					    key_name(*key)),
				"compare by application, image or symbol");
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

static struct error *write_comparison(const struct report_options *options,
				      const struct comparison *comparison)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, options->output_path));
	if (options->format == FORMAT_JSON)
		TRY(comparison_write_json(comparison, &output));
	else if (options->format == FORMAT_CSV)
		TRY(comparison_write_csv(comparison, !options->omits_header, &output));
	else
		TRY(comparison_write_text(comparison, !options->omits_header, &output));
	return output_finish(&output);
}

struct error *report_comparison_run(const struct report_options *before,
				    const struct report_options *after)
{
	struct key_list keys = { 0 };
	TRY(choose_keys(after, &keys));

	CLEANUP(pair_deinit)
	struct pair pair = { .merges_unit_masks = after->merges[MERGE_UNIT_MASK] };
	TRY(pair_load(&pair, &before->selection, &after->selection));
	CLEANUP(comparison_deinit) struct comparison comparison = { 0 };
	TRY(comparison_build(&comparison, &pair, &keys, after->threshold));
	TRY(write_comparison(after, &comparison));
	return after->has_limit ? comparison_check(&comparison, after->fail_above) : NULL;
}
