// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Streams well-formed XML through libxml2, whatever bytes it is given. The first failure is kept
 * and makes later calls harmless, so a caller checks once, with xml_finish().
 */
#pragma once

#include <libxml/xmlwriter.h>

#include "report/formats/output.h"

/* Starts as all zeroes, and must not move once begun. */
struct xml {
	xmlTextWriterPtr writer;
	struct output *output;
	struct buffer scratch;
	struct error *failure;
};

MUST_CHECK struct error *xml_begin(struct xml *xml, struct output *output);

/* Closes every open element. */
MUST_CHECK struct error *xml_finish(struct xml *xml);
void xml_deinit(struct xml *xml);

void xml_open(struct xml *xml, const char *element);
void xml_close(struct xml *xml);
void xml_attribute(struct xml *xml, const char *name, const char *text);
PRINTF_LIKE(3, 4)
void xml_attribute_printf(struct xml *xml, const char *name, const char *format, ...);

/* For values that a schema wants to be XML names: '_' replaces each character that cannot stay. */
void xml_name_attribute(struct xml *xml, const char *name, const char *text);

/* At least eight hex digits, and an even number of them. */
void xml_hex_attribute(struct xml *xml, const char *name, uint64_t value);

void xml_number(struct xml *xml, uint64_t number);
void xml_hex_text(struct xml *xml, const void *bytes, size_t size);
PRINTF_LIKE(2, 3) void xml_comment(struct xml *xml, const char *format, ...);
