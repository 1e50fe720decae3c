// SPDX-License-Identifier: GPL-3.0-or-later
/* Everything that the page shows, as JSON. The type Payload in page/profile.js describes it. */
#pragma once

#include "libbase/json.h"
#include "report/export/exporter.h"

MUST_CHECK struct error *html_put_payload(struct json *json, const char *key,
					  const struct export_job *job);

/* Writes the page that holds `json`. */
MUST_CHECK struct error *html_put_page(const struct buffer *json, struct output *output);
