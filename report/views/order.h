// SPDX-License-Identifier: GPL-3.0-or-later
/* The order of a table's rows: that of --sort, then the heaviest first, then by name. */
#pragma once

#include "report/views/report_table.h"

/* Fills the table's `order`, and each row's `name_rank` and `children`. */
MUST_CHECK struct error *order_rows(struct report_table *table);
