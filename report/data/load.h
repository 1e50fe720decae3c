// SPDX-License-Identifier: GPL-3.0-or-later
/* Makes a dataset. It starts as all zeroes, and needs dataset_deinit() after a failure too. */
#pragma once

#include "report/data/dataset.h"

/*
 * Reads the selected sessions. Fails if they have samples and none matches the selection.
 * `selection` must outlive the result.
 */
MUST_CHECK struct error *dataset_load(struct dataset *data, const struct selection *selection);

/*
 * The first two steps of dataset_load(); apply_filter.h has the rest. The first reads the sessions
 * and opens no binary, but calls sandbox_prepare(), so the sandbox's policy must be final. The
 * second names code, sums the samples and applies --time.
 */
MUST_CHECK struct error *dataset_read(struct dataset *data, const struct selection *selection);
MUST_CHECK struct error *dataset_prepare(struct dataset *data);

/*
 * Like dataset_load(), for a profile that the caller keeps, such as one that a session_reader
 * updates. The profile is never changed, and must not change until dataset_deinit(). If the
 * selection wants the trace or uses times, the profile must have been read with `wants_times`.
 */
MUST_CHECK struct error *dataset_from_profile(struct dataset *data,
					      const struct selection *selection,
					      const struct profile *profile, bool is_live);
