// SPDX-License-Identifier: GPL-3.0-or-later
/* Adds up events that differ only in their unit mask, for `--merge unitmask`. */
#pragma once

#include "report/data/dataset.h"

/* The first selected event of each family takes the others' samples, and loses its mask. */
MUST_CHECK struct error *unit_masks_merge(struct dataset *data);
