// SPDX-License-Identifier: GPL-3.0-or-later
/* The writers, one for each format. docs/reports.md describes what they print. */
#pragma once

#include "report/data/caveats.h"
#include "report/formats/output.h"
#include "report/views/sheet.h"

struct document {
	const char *title; /* the command line */
	const struct sheet *sheet;
	const struct caveats *caveats;
	bool omits_header;
};

MUST_CHECK struct error *write_text_report(const struct document *document, struct output *output);
MUST_CHECK struct error *write_json_report(const struct document *document, struct output *output);
MUST_CHECK struct error *write_csv_report(const struct document *document, struct output *output);

/* The sheet's levels are application, image and symbol, and it has leaves. */
MUST_CHECK struct error *write_xml_report(const struct document *document, struct output *output);
