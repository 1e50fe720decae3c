// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Gaussian elimination, with the nodes of lowest degree first. Eliminating a node links each pair
 * of its neighbours, which only ever adds conductances, so no precision is lost to cancellation.
 */
#include "report/frequency/laplacian.h"

/*
 * Eliminating a node takes work in proportion to the square of its degree. This is the most that is
 * spent, on average for each node. An interpreter's main loop needs less than 20.
 */
#define MAX_WORK_PER_NODE 1024

/* And in all, because each unit of work may store a link. */
#define MAX_WORK (UINT64_C(1) << 22)

/* A pass is repeated at the same degree as long as it removes 1 in this many nodes. */
#define MIN_PROGRESS_DIVISOR 32

struct laplacian_ends {
	uint32_t from;
	uint32_t to;
};

/* Each link is stored once from either end. */
struct laplacian_link {
	struct laplacian_ends ends;
	double conductance;
	uint32_t next; /* of the same node: an index plus one */
};

void laplacian_deinit(struct laplacian *system)
{
	vector_deinit(&system->nodes);
	table_deinit(&system->links);
	vector_deinit(&system->eliminated);
	vector_deinit(&system->live);
}

struct error *laplacian_reset(struct laplacian *system, size_t nodes)
{
	table_clear(&system->links);
	system->eliminated.count = 0;
	system->nodes.count = 0;
	while (system->nodes.count < nodes)
		TRY(vector_push(&system->nodes, (struct laplacian_node){ 0 }));
	return NULL;
}

static struct error *link_one_way(struct laplacian *system, struct laplacian_ends ends,
				  double conductance)
{
	struct laplacian_node *node = &system->nodes.items[ends.from];
	uint32_t old_count = system->links.count;
	struct laplacian_link *link = table_intern(&system->links, &ends);
	TRY_ALLOC(link);

	link->conductance += conductance;
	if (system->links.count > old_count) {
		link->next = node->first_link;
		node->first_link = system->links.count;
		node->degree++;
	}
	return NULL;
}

struct error *laplacian_link(struct laplacian *system, uint32_t a, uint32_t b, double conductance)
{
	if (a == b)
		return NULL;
	if (!a || !b) {
		system->nodes.items[MAX(a, b)].to_ground += conductance;
		return NULL;
	}
	TRY(link_one_way(system, (struct laplacian_ends){ a, b }, conductance));
	return link_one_way(system, (struct laplacian_ends){ b, a }, conductance);
}

static const struct laplacian_link *link_at(const struct laplacian *system, uint32_t position)
{
	return position ? &system->links.items[position - 1] : NULL;
}

static struct error *eliminate(struct laplacian *system, uint32_t index)
{
	struct laplacian_node *node = &system->nodes.items[index];

	system->live.count = 0;
	node->is_eliminated = true;
	node->conductance = node->to_ground;
	for (const struct laplacian_link *link = link_at(system, node->first_link); link;
	     link = link_at(system, link->next)) {
		if (!system->nodes.items[link->ends.to].is_eliminated) {
			TRY(vector_push(&system->live, *link));
			node->conductance += link->conductance;
		}
	}

	const struct laplacian_link *live = system->live.items;
	for (size_t i = 0; i < system->live.count; i++) {
		struct laplacian_node *neighbour = &system->nodes.items[live[i].ends.to];
		double share = live[i].conductance / node->conductance;
		neighbour->degree--;
		neighbour->current += share * node->current;
		neighbour->to_ground += share * node->to_ground;
		for (size_t j = 0; j < i; j++)
			TRY(laplacian_link(system, live[i].ends.to, live[j].ends.to,
					   share * live[j].conductance));
	}
	return vector_push(&system->eliminated, index);
}

/* The neighbours that were eliminated before `node` add nothing, as their potentials are still 0.
 */
static void substitute_back(const struct laplacian *system, struct laplacian_node *node)
{
	double current = node->current;
	for (const struct laplacian_link *link = link_at(system, node->first_link); link;
	     link = link_at(system, link->next))
		current += link->conductance * system->nodes.items[link->ends.to].potential;

	/* A part of the graph with no way to the ground is grounded at its last node. */
	node->potential = node->conductance > 0 ? current / node->conductance : 0;
}

static size_t nodes_left(const struct laplacian *system)
{
	return system->nodes.count - 1 - system->eliminated.count;
}

struct error *laplacian_solve(struct laplacian *system)
{
	struct laplacian_node *nodes = system->nodes.items;
	uint64_t max_work = MIN((uint64_t)MAX_WORK_PER_NODE * system->nodes.count, MAX_WORK);
	uint64_t work = 0;

	for (uint64_t degree = 2; nodes_left(system) && work + degree * degree < max_work;) {
		size_t before = nodes_left(system);
		for (uint32_t index = 1; index < system->nodes.count && work < max_work; index++) {
			if (nodes[index].is_eliminated || nodes[index].degree > degree)
				continue;
			work += (uint64_t)nodes[index].degree * nodes[index].degree;
			TRY(eliminate(system, index));
		}
		if (before - nodes_left(system) <= before / MIN_PROGRESS_DIVISOR)
			degree += 1 + degree / 8;
	}
	for (size_t i = system->eliminated.count; i--;)
		substitute_back(system, &nodes[system->eliminated.items[i]]);
	return NULL;
}
