// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns the elapsed time of threads into samples, for an EVENT_WALL.
 *
 * Durations are exact. They come from a record of each context switch, or from totals that a BPF
 * program keeps. Each state of each thread earns one sample for each interval that it lasts
 * (thread_times.h), and that sample is then given a stack:
 *
 * - running time gets that of the next tick of the CPU clock;
 * - a wait gets the stack that BPF copied when it ended, or a snapshot that was taken during it;
 * - time that has neither is counted under NO_STACK_NAME.
 *
 * So the samples of a thread add up to its lifetime, whatever stacks are missing. A wait that goes
 * on is counted at each checkpoint, for the part that has passed.
 */
#pragma once

#include "collector/pipeline/wall_options.h"

struct wall_clock;

/* Returns NULL without memory. Time is not counted until a CHECKPOINT_RESUME. */
struct wall_clock *wall_clock_create(struct wall_clock_options options);

/* Takes NULL too. */
void wall_clock_destroy(struct wall_clock *wall);

/* Takes every record, in time order. Samples reach the profile only through this. */
MUST_CHECK struct error *wall_clock_on_record(struct wall_clock *wall, struct record *record);

/* Drops every id. Call it when the profile is replaced. */
void wall_clock_reset(struct wall_clock *wall);
