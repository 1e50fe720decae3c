// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A Poisson regression under linear constraints, solved by Newton's method. In each step, every arc
 * proposes the flow that suits its own samples, with a variance. The proposals are then reconciled
 * by least squares, which is a Laplacian system with the variances as conductances.
 */
#include "report/frequency/flow.h"

#include <math.h>

/*
 * Every arc gets this pseudo-count of samples. That keeps its flow positive, and splits the
 * flow evenly where the samples favour neither way.
 */
#define PRIOR_SAMPLES 0.01

/*
 * Stalls make an arc's cost uncertain, so that beyond a few samples per unit of cost, more of them
 * add little certainty. This is the variance of a unit of cost, as in a negative binomial model.
 */
#define COST_VARIANCE 2.0

/* A step divides a flow by at most this much, and so never takes it to zero or below. */
#define MAX_SHRINKAGE 5.0

/* Code that cannot be entered or cannot be left has its flow shrink at each step, down to this. */
#define MIN_FLOW 1e-6

/*
 * No proposal has a standard deviation below this share of the largest flow. That bounds the
 * condition number of the linear system. Without it, a hot block with no path to the function's
 * exit makes the fit diverge.
 */
#define MIN_DEVIATION_SHARE 1e-6

/* The fit is done when no flow changes by more than this fraction. */
#define TOLERANCE 0.01
#define MAX_STEPS 60

struct proposal {
	double flow;
	double variance;
};

void flow_graph_deinit(struct flow_graph *graph)
{
	vector_deinit(&graph->arcs);
	laplacian_deinit(&graph->system);
}

/* Newton's step for the arc's log-likelihood, samples * log(flow) - cost * flow. */
static struct proposal propose(const struct flow_arc *arc, double min_variance)
{
	double weight = 1 / (1 + COST_VARIANCE * arc->flow);
	double observed = weight * arc->samples + PRIOR_SAMPLES;
	double expected = weight * arc->cost * arc->flow;

	/*
	 * Where far more samples are expected than were observed, the log-likelihood is almost
	 * linear, and an undamped step would overshoot.
	 */
	double curvature = MAX(observed, expected / 2);
	return (struct proposal){ .flow = arc->flow * (1 + (observed - expected) / curvature),
				  .variance =
					  fmax(arc->flow * arc->flow / curvature, min_variance) };
}

static double min_variance_of(const struct flow_graph *graph)
{
	double max_flow = 0;
	FOR_EACH(arc, &graph->arcs)
		max_flow = fmax(max_flow, arc->flow);
	return pow(max_flow * MIN_DEVIATION_SHARE, 2);
}

static struct error *take_step(struct flow_graph *graph, double *max_change)
{
	double min_variance = min_variance_of(graph);
	TRY(laplacian_reset(&graph->system, graph->nodes));
	struct laplacian_node *nodes = graph->system.nodes.items;
	FOR_EACH(arc, &graph->arcs) {
		struct proposal proposal = propose(arc, min_variance);
		nodes[arc->from].current -= proposal.flow;
		nodes[arc->to].current += proposal.flow;
		TRY(laplacian_link(&graph->system, arc->from, arc->to, proposal.variance));
	}
	TRY(laplacian_solve(&graph->system));

	*max_change = 0;
	FOR_EACH(arc, &graph->arcs) {
		struct proposal proposal = propose(arc, min_variance);
		double voltage = nodes[arc->from].potential - nodes[arc->to].potential;
		double flow = fmax(proposal.flow + proposal.variance * voltage,
				   fmax(arc->flow / MAX_SHRINKAGE, MIN_FLOW));
		*max_change = fmax(*max_change, fabs(flow / arc->flow - 1));
		arc->flow = flow;
	}
	return NULL;
}

struct error *flow_graph_fit(struct flow_graph *graph)
{
	double samples = PRIOR_SAMPLES;
	double cost = 1;
	FOR_EACH(arc, &graph->arcs) {
		samples += arc->samples;
		cost += arc->cost;
	}
	FOR_EACH(arc, &graph->arcs)
		arc->flow = samples / cost;

	double max_change = INFINITY;
	for (int step = 0; step < MAX_STEPS && max_change > TOLERANCE; step++)
		TRY(take_step(graph, &max_change));
	return NULL;
}
