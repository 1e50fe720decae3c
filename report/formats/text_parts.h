// SPDX-License-Identifier: GPL-3.0-or-later
/* The parts of opreport's text that other layouts share. */
#pragma once

#include "report/data/dataset.h"

/* Always seven characters. */
void put_percent(struct buffer *out, struct weight part, struct weight whole);

/* The lines about the CPU and each selected event. */
void put_preamble(struct buffer *out, const struct dataset *data);
