// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_writer.h"

#include "report/formats/output.h"

static const struct {
	struct error *(*write)(const struct document *document, struct output *output);
	bool holds_warnings;
} writers[] = {
	[FORMAT_TEXT] = { write_text_report, false },
	[FORMAT_XML] = { write_xml_report, true },
	[FORMAT_JSON] = { write_json_report, true },
	[FORMAT_CSV] = { write_csv_report, false },
};

bool report_holds_warnings(const struct report_options *options)
{
	return writers[options->format].holds_warnings;
}

struct error *report_write(const struct report_options *options, const struct document *document)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, options->output_path));
	TRY(writers[options->format].write(document, &output));
	return output_finish(&output);
}
