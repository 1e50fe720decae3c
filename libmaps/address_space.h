// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A process's executable mappings. A child shares its parent's until either of them maps something,
 * so a fork that is followed by an exec copies nothing. NULL is an empty address space.
 */
#pragma once

#include "libmaps/mapping.h"

struct address_space;

struct address_space *address_space_ref(struct address_space *space);
void address_space_unref(struct address_space *space);

/*
 * Adds `mapping`, replacing whatever it overlaps, and takes a reference to it. A shared address
 * space is copied first, which changes *space.
 */
MUST_CHECK struct error *address_space_map(struct address_space **space, struct mapping *mapping);

const struct mapping *address_space_find(const struct address_space *space,
					 struct runtime_addr address);

/* How many bits it takes to address all the code that was ever mapped into the space. */
unsigned address_space_width(const struct address_space *space);

/* Spaces with the same version have the same mappings, so results can be cached under it. */
uint64_t address_space_version(const struct address_space *space);
