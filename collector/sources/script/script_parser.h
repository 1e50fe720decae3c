// SPDX-License-Identifier: GPL-3.0-or-later
/* Decides what each line of `perf script` is, from the text's layout and the lines around it. */
#pragma once

#include "collector/sources/script/script_text.h"

struct script_item {
	enum {
		ITEM_UNKNOWN,
		ITEM_RECORD,
		ITEM_SAMPLE,	  /* with its address, or as the heading of a call chain */
		ITEM_FRAME,	  /* of the sample before */
		ITEM_FIRST_FRAME, /* of a sample whose heading is blank */
	} kind;
	char *record;
	uint64_t record_time; /* or 0 */
	struct script_sample sample;
	struct script_frame frame;
};

struct script_parser {
	struct script_text text;
	enum script_shape shape; /* of the last sample */
	enum {
		OPEN_NOTHING,
		OPEN_BLANK_HEADING,
		OPEN_COMM_HEADING, /* it has no other field, so an empty name leaves it blank */
		OPEN_SAMPLE,
	} open;
	bool awaits_chain; /* the open sample has a time or an event, and no address */
	bool last_had_image;
};

void script_parser_init(struct script_parser *parser, struct script_text_options options);
void script_parser_deinit(struct script_parser *parser);

/* Parses the text's current line, which the item points into, and updates the layout's fields. */
void script_parser_read(struct script_parser *parser, struct script_item *item);
