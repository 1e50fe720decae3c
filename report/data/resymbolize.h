// SPDX-License-Identifier: GPL-3.0-or-later
/* Names the code that was stripped when it was recorded, if its symbols can be found now. */
#pragma once

#include "report/data/dataset.h"

/* Opens only images that have unsymbolized frames. Fails only for lack of memory. */
MUST_CHECK struct error *resymbolize(struct dataset *data);
