// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Solves a sparse linear system whose matrix is the Laplacian of a weighted graph. It is easiest to
 * think of as a network of resistors: given the current that is fed into each node, it finds the
 * potentials at which as much leaves the node as enters it. Node 0 is the ground, which absorbs any
 * current.
 */
#pragma once

#include "libbase/table.h"
#include "libbase/vector.h"

struct laplacian_node {
	double current;	  /* set by the caller, and consumed by solving */
	double potential; /* the result */

	double to_ground;    /* a conductance */
	double conductance;  /* to the ground and all neighbours, once it is eliminated */
	uint32_t first_link; /* an index plus one */
	uint32_t degree;     /* its neighbours that are not eliminated */
	bool is_eliminated;
};

/* Starts as all zeroes, and can be used for one system after another. */
struct laplacian {
	VECTOR(struct laplacian_node) nodes;
	TABLE(struct laplacian_ends, struct laplacian_link) links;
	VECTOR(uint32_t) eliminated;	    /* in the order of their elimination */
	VECTOR(struct laplacian_link) live; /* the links of the node that is being eliminated */
};

void laplacian_deinit(struct laplacian *system);

/* Starts a system of that many nodes, with no links and no currents. */
MUST_CHECK struct error *laplacian_reset(struct laplacian *system, size_t nodes);

/* `conductance` must be positive. It adds to that of an earlier link between the two nodes. */
MUST_CHECK struct error *laplacian_link(struct laplacian *system, uint32_t a, uint32_t b,
					double conductance);

/*
 * Takes time about in proportion to the size of the graph. To that end, a part that is far denser
 * than any compiler's control flow is treated as grounded.
 */
MUST_CHECK struct error *laplacian_solve(struct laplacian *system);
