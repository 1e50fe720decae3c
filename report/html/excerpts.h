// SPDX-License-Identifier: GPL-3.0-or-later
/* The source of the hottest functions, as JSON. The type Excerpt in page/source.js describes it. */
#pragma once

#include "libbase/json.h"
#include "report/data/dataset.h"

/*
 * Writes the members "excerpts" and "omittedExcerpts". A line names the frames that are charged to
 * it, and those are marked in `is_shown`, which goes by frame id.
 */
MUST_CHECK struct error *html_put_excerpts(struct json *json, struct dataset *data, bool *is_shown);
