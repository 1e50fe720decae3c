// SPDX-License-Identifier: GPL-3.0-or-later
/* A sheet as flat records for programs: one for each row of the deepest level and each class. */
#pragma once

#include "report/views/sheet.h"

struct record {
	const struct key_list *keys;
	struct cell cells[KEY_KINDS]; /* in the order of `keys` */
	struct weight weight;
	double percent; /* of its class */
};

/* The sheet's keys, led by the event where there are several and the view did not ask for it. */
struct key_list record_keys(const struct sheet *sheet);

typedef struct error *record_visitor(const struct record *record, void *context);

/* Visits the records that have samples, in the sheet's order. */
MUST_CHECK struct error *records_visit(const struct sheet *sheet, record_visitor *visit,
				       void *context);
