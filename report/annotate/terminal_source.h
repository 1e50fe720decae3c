// SPDX-License-Identifier: GPL-3.0-or-later
/* One function's source on a terminal: the lines that have samples, and a few around each. */
#pragma once

#include "report/annotate/terminal_page.h"

MUST_CHECK struct error *terminal_put_source(struct terminal_page *page,
					     const struct hotspot *hotspot);
