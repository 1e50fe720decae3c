// SPDX-License-Identifier: GPL-3.0-or-later
/* The parts of opreport's text that other layouts share. */
#pragma once

#include "report/views/report_table.h"

enum {
	NUMBER_WIDTH = 9,
	NAME_WIDTH = 25,
	CLASS_WIDTH = 17, /* of the summary's samples and percentage together */
};

struct text_column {
	const char *heading;
	size_t width;
};

extern const struct text_column text_columns[KEY_KINDS];

void put_repeated(struct buffer *out, char character, size_t count);

/* Ends the column that began at `start`, with at least one space. */
void pad_column(struct buffer *out, size_t start, size_t width);

/* Escapes `text`, and pads it likewise. */
void put_text_column(struct buffer *out, const char *text, size_t width);

void put_text_cell(struct buffer *out, struct cell cell);

/*
 * Appends a number padded on the left to `width`, which is at most 20. printf() would take most of
 * the time of a long listing.
 */
void put_number(struct buffer *out, uint64_t value, size_t width, char padding);

/* As printf()'s "%.*Lf", with up to four digits, and much faster. */
void put_decimal(struct buffer *out, long double value, int digits);

/* The weight's duration or its samples, padded on the left like a number. */
void put_amount(struct buffer *out, struct weight weight, bool is_time, size_t width);

/* The same, padded on the right like a column. */
void put_amount_column(struct buffer *out, struct weight weight, bool is_time, size_t width);

/* Always seven characters. */
void put_percent(struct buffer *out, struct weight part, struct weight total);

/* The lines about the CPU and each selected event. */
void put_preamble(struct buffer *out, const struct dataset *data);

/* When and for how long the sessions were recorded, and how busy the CPUs were. For terminals. */
void put_recording_summary(struct buffer *out, const char *lead, const struct dataset *data);

/* Says what each pair of columns holds, in opreport's words. */
void put_class_legend(struct buffer *out, const struct report_table *table);

/* The class's column keys, or else "name:period", cut to CLASS_WIDTH. */
void put_class_title(struct buffer *out, const struct report_table *table,
		     const struct sample_class *class);
