// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin report`: chooses a view and a writer, and runs a dataset through them. */
#include "libbase/message.h"
#include "report/commands/commands.h"
#include "report/commands/report_options.h"
#include "report/formats/formats.h"

static const struct {
	struct error *(*write)(const struct document *document, struct output *output);
	bool holds_caveats;
} writers[] = {
	[FORMAT_TEXT] = { write_text_report, false },
	[FORMAT_XML] = { write_xml_report, true },
	[FORMAT_JSON] = { write_json_report, true },
	[FORMAT_CSV] = { write_csv_report, false },
};

static struct view choose_view(const struct report_options *options)
{
	struct view view = { .threshold = options->threshold };

	if (options->format == FORMAT_XML) {
		view_add_level(&view, KEY_APPLICATION);
		view_add_level(&view, KEY_IMAGE);
		view_add_level(&view, KEY_SYMBOL);
	} else if (options->lists_symbols || options->by.count) {
		struct key_list keys = options->by;
		if (options->lists_symbols) {
			key_list_add(&keys, KEY_IMAGE);
			key_list_add(&keys, KEY_SYMBOL);
		}
		view.levels[view.depth++] = keys;
	} else {
		view_add_level(&view, KEY_APPLICATION);
		view_add_level(&view, KEY_IMAGE);
	}
	return view;
}

/* A session with no samples has an empty report, wherever the format can express one. */
static struct error *check_emptiness(const struct report_options *options,
				     const struct sheet *sheet)
{
	if (!sheet->data->totals.samples) {
		struct error *err = dataset_explain_emptiness(sheet->data);
		if (options->format == FORMAT_XML)
			return err;
		message_error(err);
	} else if (!row_has_leaves(sheet, sheet_root(sheet))) {
		return error_remedy(
			error_new("no row reaches the threshold of %g%%", options->threshold),
			"lower --threshold, or leave it out");
	}
	return NULL;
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

	CLEANUP(caveats_deinit) struct caveats caveats = { 0 };
	TRY(caveats_gather(&caveats, &data));

	struct view view = choose_view(options);
	CLEANUP(sheet_deinit) struct sheet sheet = { 0 };
	TRY(sheet_build(&sheet, &data, &view));

	/* These go first, since a reader that closes the pipe early ends the program. */
	if (!writers[options->format].holds_caveats || !data.totals.samples)
		caveats_print(&caveats);
	TRY(check_emptiness(options, &sheet));

	struct document document = {
		.title = title,
		.sheet = &sheet,
		.caveats = &caveats,
		.omits_header = options->omits_header,
	};
	return write_document(options, &document);
}

struct error *report_command(int argc, const char **argv)
{
	CLEANUP(report_options_deinit) struct report_options options = { 0 };
	TRY(report_options_parse(&options, argc, argv));
	if (options.line.answered)
		return NULL;

	AUTO_FREE char *title = command_title(argc, argv);
	TRY_ALLOC(title);
	return run(&options, title);
}
