// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns call frame information into the bytes that unwind_table.h reads. */
#pragma once

#include "libbase/buffer.h"
#include "libimage/unwind/cfi_reader.h"
#include "libimage/unwind/runtime_rows.h"

/* Once a table has reached this size, the remaining functions get no rows. */
#define UNWIND_TABLE_MAX_BYTES (128 * MIB)

/* Appends the table to `out`. Either section may be empty. Fails only for lack of memory. */
MUST_CHECK struct error *unwind_table_build(const struct cfi_section *eh_frame,
					    const struct cfi_section *debug_frame,
					    struct buffer *out);

/* The same for a file whose runtime has tables of its own. Its rows win over .eh_frame. */
MUST_CHECK struct error *unwind_table_build_for_runtime(const struct runtime_rows *rows,
							const struct cfi_section *eh_frame,
							struct buffer *out);
