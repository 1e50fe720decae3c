// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/xml/writer.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "libbase/text.h"

/* When memory runs out, libxml2 may drop text and still return success, so check errno too. */
static void check(struct xml *xml, int result)
{
	if (!xml->failure && (result < 0 || errno == ENOMEM || xml->scratch.failed))
		xml->failure = error_no_memory();
}

/* Always returns success, because libxml2 would otherwise print its own error message. */
static int take_bytes(void *context, const char *bytes, int size)
{
	struct xml *xml = context;
	if (!xml->failure) {
		buffer_put(&xml->output->pending, bytes, (size_t)size);
		xml->failure = output_flush_if_full(xml->output);
	}
	return size;
}

struct error *xml_begin(struct xml *xml, struct output *output)
{
	xml->output = output;
	errno = 0;
	xmlOutputBufferPtr sink = xmlOutputBufferCreateIO(take_bytes, NULL, xml, NULL);
	TRY_ALLOC(sink);
	xml->writer = xmlNewTextWriter(sink);
	if (!xml->writer) {
		xmlOutputBufferClose(sink);
		return error_no_memory();
	}
	check(xml, xmlTextWriterSetIndent(xml->writer, 1));
	check(xml, xmlTextWriterStartDocument(xml->writer, NULL, "UTF-8", NULL));
	return NULL;
}

struct error *xml_finish(struct xml *xml)
{
	check(xml, xmlTextWriterEndDocument(xml->writer));
	xmlFreeTextWriter(TAKE(xml->writer));
	check(xml, 0);
	return TAKE(xml->failure);
}

void xml_deinit(struct xml *xml)
{
	xmlFreeTextWriter(xml->writer);
	buffer_deinit(&xml->scratch);
	error_destroy(xml->failure);
}

void xml_open(struct xml *xml, const char *element)
{
	check(xml, xmlTextWriterStartElement(xml->writer, BAD_CAST element));
}

void xml_close(struct xml *xml)
{
	check(xml, xmlTextWriterEndElement(xml->writer));
}

static void put_scratch_attribute(struct xml *xml, const char *name)
{
	check(xml, xmlTextWriterWriteAttribute(xml->writer, BAD_CAST name,
					       BAD_CAST buffer_text(&xml->scratch)));
	buffer_clear(&xml->scratch);
}

void xml_attribute(struct xml *xml, const char *name, const char *text)
{
	text_escape(&xml->scratch, text);
	put_scratch_attribute(xml, name);
}

void xml_attribute_printf(struct xml *xml, const char *name, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	buffer_vprintf(&xml->scratch, format, args);
	va_end(args);
	put_scratch_attribute(xml, name);
}

void xml_name_attribute(struct xml *xml, const char *name, const char *text)
{
	const uint8_t *at = (const uint8_t *)text;
	if (!isalpha(*at))
		buffer_put_u8(&xml->scratch, '_');
	for (; *at; at++)
		buffer_put_u8(&xml->scratch, isalnum(*at) || *at == '-' || *at == '.' ? *at : '_');
	put_scratch_attribute(xml, name);
}

void xml_hex_attribute(struct xml *xml, const char *name, uint64_t value)
{
	int digits = 8;
	for (uint64_t rest = value >> 32; rest; rest >>= 8)
		digits += 2;
	xml_attribute_printf(xml, name, "%0*" PRIx64, digits, value);
}

void xml_number(struct xml *xml, uint64_t number)
{
	check(xml, xmlTextWriterWriteFormatString(xml->writer, "%" PRIu64, number));
}

void xml_hex_text(struct xml *xml, const void *bytes, size_t size)
{
	text_put_hex(&xml->scratch, bytes, size);
	FOR_EACH(digit, &xml->scratch.bytes)
		*digit = (uint8_t)toupper(*digit);
	check(xml, xmlTextWriterWriteString(xml->writer, BAD_CAST buffer_text(&xml->scratch)));
	buffer_clear(&xml->scratch);
}

void xml_comment(struct xml *xml, const char *format, ...)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&xml->scratch, format, args);
	va_end(args);
	text_escape(&safe, buffer_text(&xml->scratch));
	buffer_clear(&xml->scratch);

	/* A comment has no escapes, and may not hold two hyphens in a row. */
	buffer_put_u8(&xml->scratch, ' ');
	for (const char *at = buffer_text(&safe); *at; at++) {
		buffer_put_u8(&xml->scratch, (uint8_t)*at);
		if (at[0] == '-' && at[1] == '-')
			buffer_put_u8(&xml->scratch, ' ');
	}
	buffer_put_u8(&xml->scratch, ' ');
	xml->scratch.failed |= safe.failed;
	check(xml, xmlTextWriterWriteComment(xml->writer, BAD_CAST buffer_text(&xml->scratch)));
	buffer_clear(&xml->scratch);
}
