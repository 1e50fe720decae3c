// SPDX-License-Identifier: GPL-3.0-or-later
/* The page's functions, as JSON. The type Func in page/profile.js describes them. */
#pragma once

#include "libbase/json.h"
#include "report/data/dataset.h"

/* Writes the member "functions": all that have been named so far, by their ids. */
void html_put_functions(struct json *json, const struct dataset *data);
