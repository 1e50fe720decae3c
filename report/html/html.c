// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The self-contained page. The profile goes into it deflated and in base64, which keeps the file
 * small and leaves no character by which a name could become markup.
 */
#include "report/export/compress.h"
#include "report/html/payload.h"

#define PLACEHOLDER "@PROFILE@"

static const unsigned char page[] = {
#include "report/html/page.inc"
	0
};

static void put_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const uint8_t digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t left = size - at;
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < left ? bytes[at + i] : 0U);

		uint8_t text[4];
		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = i <= left ? digits[group >> (18 - 6 * i) & 63] : '=';
		buffer_put(out, text, sizeof(text));
	}
}

struct error *html_put_page(const struct buffer *json, struct output *output)
{
	AUTO_BUFFER struct buffer deflated = { 0 };
	TRY(zlib_put(&deflated, json));

	const char *text = (const char *)page;
	const char *place = strstr(text, PLACEHOLDER);
	buffer_put(&output->pending, text, (size_t)(place - text));
	put_base64(&output->pending, deflated.bytes.items, deflated.bytes.count);
	buffer_put_text(&output->pending, place + strlen(PLACEHOLDER));
	return NULL;
}
