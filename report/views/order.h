// SPDX-License-Identifier: GPL-3.0-or-later
/* The order of a table's rows: that of --sort, then the heaviest first, then by name. */
#pragma once

/* For qsort_r(), with pointers to rows, and the table as context. Siblings come together. */
int order_compare_rows(const void *left, const void *right, void *context);
