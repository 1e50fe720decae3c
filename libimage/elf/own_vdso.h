// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds this process's vDSO, without libelf. */
#pragma once

#include "libbase/cursor.h"
#include "libbase/error.h"

MUST_CHECK struct error *vdso_find_own(struct cursor *bytes);
