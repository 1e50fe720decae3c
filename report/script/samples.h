// SPDX-License-Identifier: GPL-3.0-or-later
/* A trace in the layout of `perf script`, column for column. */
#pragma once

#include "report/data/dataset.h"
#include "report/formats/output.h"
#include "report/script/fields.h"

/* Writes the whole trace in the order that it has. Code is named as it is reached. */
MUST_CHECK struct error *script_write_samples(struct dataset *data,
					      const struct script_fields *fields,
					      struct output *output);
