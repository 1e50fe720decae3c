// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Fits the flow through a directed graph to the samples that its arcs got.
 *
 * An arc is expected to get samples in proportion to its flow times its cost. What it really got is
 * off by chance and by stalls, or says nothing at all if the arc has no cost. But as much must
 * leave each node as enters it, and so every arc's samples are evidence for the others. The result
 * is the most likely flow that is conserved in this way.
 */
#pragma once

#include "report/frequency/laplacian.h"

/* The one node at which flow need not be conserved. */
#define FLOW_OUTSIDE 0

struct flow_arc {
	uint32_t from;
	uint32_t to;
	double cost;
	double samples;
	double flow; /* the result, in samples per unit of cost. It is positive */
};

/* Starts as all zeroes. Every cycle must have an arc with a cost. */
struct flow_graph {
	uint32_t nodes;
	VECTOR(struct flow_arc) arcs;
	struct laplacian system;
};

void flow_graph_deinit(struct flow_graph *graph);

MUST_CHECK struct error *flow_graph_fit(struct flow_graph *graph);
