// SPDX-License-Identifier: GPL-3.0-or-later
/* The source of the hottest functions, as JSON. The type Excerpt in page/source.js describes it. */
#pragma once

#include "libbase/json.h"
#include "report/data/dataset.h"

/* Writes the member "excerpts", an array. It holds only `events`, and calls each by its index
 * there. */
MUST_CHECK struct error *html_put_excerpts(struct json *json, struct dataset *data,
					   const event_id *events, size_t event_count);
