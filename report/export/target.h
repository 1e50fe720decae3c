// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * For formats that describe one binary and one event: chooses both, and gathers their samples.
 *
 * The event is the first that has samples. The binary is the hottest program, or failing that the
 * hottest library, or the kernel: a program that spends its time in libc is still what the user
 * means. These formats say how hot code is, so of wall-clock time they take only running time.
 */
#pragma once

#include "report/data/dataset.h"

struct target_hit {
	struct elf_vaddr address;
	symbol_id symbol;
	struct weight weight;
};

/* Starts as all zeroes. */
struct export_target {
	const struct dataset *data;
	event_id event;
	image_id image;
	const char *path;
	uint64_t samples;
	VECTOR(struct target_hit) hits; /* by rising address, which may repeat; never empty */
};

/* Says on stderr what the choice leaves out. Fails if no binary has a sample. */
MUST_CHECK struct error *export_target_choose(struct export_target *target,
					      const struct dataset *data);
void export_target_deinit(struct export_target *target);

/* Whether the samples of `site` are of the event, and ran in the binary. */
bool export_target_contains(const struct export_target *target, const struct sample_key *site);
