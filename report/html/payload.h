// SPDX-License-Identifier: GPL-3.0-or-later
/* Everything that the page shows, as JSON. The type Payload in page/profile.js describes it. */
#pragma once

#include "libbase/json.h"
#include "report/export/exporter.h"
#include "report/views/calltree.h"

/* A dataset's stacks, with one tree for each event. Starts as all zeroes. */
struct html_stacks {
	struct calltree tree;
	call_id *ends; /* by the index among the dataset's counts */
};

MUST_CHECK struct error *html_stacks_build(struct html_stacks *stacks, struct dataset *data);
void html_stacks_deinit(struct html_stacks *stacks);

MUST_CHECK struct error *html_put_payload(struct json *json, const char *key,
					  const struct export_job *job,
					  const struct html_stacks *stacks);

/* Writes the page that holds `json`. */
MUST_CHECK struct error *html_put_page(const struct buffer *json, struct output *output);
