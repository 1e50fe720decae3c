// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>
#include <math.h>

#include "report/frequency/estimate.h"
#include "tests/unit/support.h"

#define assert_near(value, expected, part) \
	assert_true(fabs((value) - (expected)) <= (part) * (expected))

static void add_arc(struct flow_graph *graph, uint32_t from, uint32_t to, double cost,
		    double samples)
{
	graph->nodes = MAX(graph->nodes, MAX(from, to) + 1);
	assert_ok(vector_push(&graph->arcs, (struct flow_arc){ from, to, cost, samples, 0 }));
}

static void assert_conserved(const struct flow_graph *graph)
{
	for (uint32_t node = FLOW_OUTSIDE + 1; node < graph->nodes; node++) {
		double in = 0;
		double out = 0;
		FOR_EACH(arc, &graph->arcs) {
			in += arc->to == node ? arc->flow : 0;
			out += arc->from == node ? arc->flow : 0;
		}
		assert_near(in, out, 0.01);
	}
}

static void potentials_follow_ohms_law(void **state)
{
	(void)state;
	CLEANUP(laplacian_deinit) struct laplacian system = { 0 };

	/* Node 1 is fed, and reaches the ground both directly and through node 2. Node 3 floats. */
	assert_ok(laplacian_reset(&system, 4));
	assert_ok(laplacian_link(&system, 1, 0, 1));
	assert_ok(laplacian_link(&system, 1, 2, 1));
	assert_ok(laplacian_link(&system, 2, 1, 3));
	assert_ok(laplacian_link(&system, 0, 2, 4));
	system.nodes.items[1].current = 6;
	assert_ok(laplacian_solve(&system));
	assert_near(system.nodes.items[1].potential, 2, 1e-12);
	assert_near(system.nodes.items[2].potential, 1, 1e-12);
	assert_true(system.nodes.items[3].potential == 0);
}

static void a_graph_too_dense_to_solve_is_grounded(void **state)
{
	enum {
		NODES = 200
	};
	(void)state;
	CLEANUP(laplacian_deinit) struct laplacian system = { 0 };

	assert_ok(laplacian_reset(&system, NODES));
	for (uint32_t a = 0; a < NODES; a++) {
		system.nodes.items[a].current = 1;
		for (uint32_t b = 0; b < a; b++)
			assert_ok(laplacian_link(&system, a, b, 1));
	}
	assert_ok(laplacian_solve(&system));
	assert_in_range(system.eliminated.count, 1, NODES / 2);
	FOR_EACH(node, &system.nodes)
		assert_true(node->is_eliminated ? node->potential > 0 : node->potential == 0);
}

static void an_arc_with_no_samples_gets_what_its_neighbours_leave(void **state)
{
	(void)state;
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };

	add_arc(&graph, FLOW_OUTSIDE, 1, 10, 1000);
	add_arc(&graph, 1, 2, 50, 1500);
	add_arc(&graph, 1, 2, 0, 0);
	add_arc(&graph, 2, FLOW_OUTSIDE, 4, 400);
	assert_ok(flow_graph_fit(&graph));
	assert_near(graph.arcs.items[0].flow, 100, 0.02);
	assert_near(graph.arcs.items[1].flow, 30, 0.02);
	assert_near(graph.arcs.items[2].flow, 70, 0.02);
}

static void a_loop_with_no_exit_keeps_its_flow(void **state)
{
	(void)state;
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };

	add_arc(&graph, FLOW_OUTSIDE, 1, 5, 0);
	add_arc(&graph, 1, 2, 5, 500);
	add_arc(&graph, 2, 1, 0, 0);
	assert_ok(flow_graph_fit(&graph));
	assert_true(graph.arcs.items[0].flow > 0 && graph.arcs.items[0].flow < 0.01);
	assert_near(graph.arcs.items[1].flow, 100, 0.02);
}

static void flow_is_conserved_in_random_graphs(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 100; round++) {
		CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };
		uint64_t seed = round;
		uint32_t nodes = 2 + random_below(&seed, 40);

		/* A ring through every node, and as many arcs again anywhere. */
		for (uint32_t i = 0; i < 2 * nodes; i++) {
			uint32_t from = i < nodes ? i : i - nodes;
			uint32_t next = from + 1 < nodes ? from + 1 : FLOW_OUTSIDE;
			uint32_t to = i < nodes ? next : random_below(&seed, nodes);
			double cost = 1 + random_below(&seed, 20);
			uint32_t max_samples = 1U << random_below(&seed, 12);
			add_arc(&graph, from, to, cost, random_below(&seed, max_samples));
		}
		assert_ok(flow_graph_fit(&graph));
		assert_conserved(&graph);
	}
}

static void hot_code_that_cannot_be_left_does_not_upset_the_fit(void **state)
{
	enum {
		BLOCKS = 30
	};
	(void)state;
	for (uint64_t round = 1; round <= 100; round++) {
		CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };
		uint64_t seed = round;
		double total = 0;

		/* Each block has up to two successors, and none returns. */
		add_arc(&graph, FLOW_OUTSIDE, 1, 0, 0);
		for (uint32_t start = 1; start < 2 * BLOCKS; start += 2) {
			double samples = random_below(&seed, 2) ? 1U << random_below(&seed, 28) : 0;
			add_arc(&graph, start, start + 1, 2, samples);
			for (uint32_t left = random_below(&seed, 3); left; left--)
				add_arc(&graph, start + 1, 1 + 2 * random_below(&seed, BLOCKS), 0,
					0);
			total += samples;
		}
		assert_ok(flow_graph_fit(&graph));
		FOR_EACH(arc, &graph.arcs)
			assert_true(arc->flow > 0 && arc->flow < total);
	}
}

static void instructions_are_classified_by_their_text(void **state)
{
	static const struct {
		const struct instruction_class *classes;
		const char *text;
		enum instruction_kind kind;
	} cases[] = {
		{ x86_instructions, "data16 cs nopw 0x0(%rax,%rax,1)", INSTRUCTION_PADDING },
		{ x86_instructions, "xchg   %ax,%ax", INSTRUCTION_PADDING },
		{ x86_instructions, "call   1040", INSTRUCTION_CALL },
		{ x86_instructions, "call   *0x10(%rax)", INSTRUCTION_INDIRECT_CALL },
		{ x86_instructions, "notrack jmp *%rax", INSTRUCTION_INDIRECT_JUMP },
		{ x86_instructions, "jmp    1040", INSTRUCTION_JUMP },
		{ x86_instructions, "jmpq   1040", INSTRUCTION_JUMP },
		{ x86_instructions, "callq  *%rax", INSTRUCTION_INDIRECT_CALL },
		{ x86_instructions, "jne    1040", INSTRUCTION_BRANCH },
		{ x86_instructions, "repz ret", INSTRUCTION_EXIT },
		{ x86_instructions, "mov    (%rax),%eax", INSTRUCTION_PLAIN },
		{ aarch64_instructions, "bl\t1040", INSTRUCTION_CALL },
		{ aarch64_instructions, "blraa\tx1, x2", INSTRUCTION_INDIRECT_CALL },
		{ aarch64_instructions, "br\tx1", INSTRUCTION_INDIRECT_JUMP },
		{ aarch64_instructions, "brk\t#0x3e8", INSTRUCTION_EXIT },
		{ aarch64_instructions, "b\t1040", INSTRUCTION_JUMP },
		{ aarch64_instructions, "b.ne\t1040  // b.any", INSTRUCTION_BRANCH },
		{ aarch64_instructions, "tbnz\tw0, #3, 1040", INSTRUCTION_BRANCH },
		{ aarch64_instructions, "bic\tx0, x0, x1", INSTRUCTION_PLAIN },
		{ aarch64_instructions, "retaa", INSTRUCTION_EXIT },
	};
	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_int_equal(instruction_classify(cases[i].classes, cases[i].text)->kind,
				 cases[i].kind);
}

#ifdef __x86_64__

/* Each sample falls behind the instruction that took its time. */
static void run_block(struct blocks *blocks, size_t block, double times)
{
	FOR_EACH(instruction, &blocks->instructions) {
		if (instruction->block == block && !instruction->starts_block &&
		    instruction->class->kind != INSTRUCTION_PADDING)
			instruction->samples = times * instruction[-1].class->cost;
		else if (instruction->block == block && instruction->starts_block)
			instruction->samples = times * (block ? 2 : 4);
	}
}

static void the_cases_of_a_switch_add_up_to_its_entries(void **state)
{
	static const uint8_t code[] = {
		0xff, 0xe7,		      /* 0: jmp *%rdi */
		0x66, 0x90,		      /*    padding */
		0xf7, 0xf1, 0xeb, 0x02,	      /* 1: div %ecx; jmp 3 */
		0xff, 0xc0,		      /* 2: inc %eax */
		0xe9, 0x00, 0x10, 0x00, 0x00, /* 3: a tail call */
	};
	static const double times[] = { 400, 100, 300, 400 };
	(void)state;
	CLEANUP(blocks_deinit) struct blocks blocks = { 0 };
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };

	assert_ok(blocks_init(&blocks, EM_X86_64));
	assert_ok(blocks_decode(&blocks, (struct elf_vaddr){ 0x1000 },
				cursor_over(code, sizeof(code))));
	assert_int_equal(blocks.all.count, ARRAY_COUNT(times));
	for (size_t i = 0; i < ARRAY_COUNT(times); i++)
		run_block(&blocks, i, times[i]);

	double entries;
	assert_ok(frequency_estimate(&blocks, &graph, &entries));
	assert_near(entries, times[0], 0.05);
	for (size_t i = 0; i < ARRAY_COUNT(times); i++)
		assert_near(blocks.all.items[i].frequency, times[i], 0.05);
}

static void an_indirect_tail_call_does_not_heat_an_exception_handler(void **state)
{
	static const uint8_t code[] = {
		0xff, 0xc0, 0xff, 0xe7, /* 0: inc %eax; jmp *%rdi */
		0xff, 0xc8, 0xc3,	/* 1: dec %eax; ret */
	};
	(void)state;
	CLEANUP(blocks_deinit) struct blocks blocks = { 0 };
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };

	assert_ok(blocks_init(&blocks, EM_X86_64));
	assert_ok(blocks_decode(&blocks, (struct elf_vaddr){ 0x1000 },
				cursor_over(code, sizeof(code))));
	run_block(&blocks, 0, 400);

	double entries;
	assert_ok(frequency_estimate(&blocks, &graph, &entries));
	assert_near(entries, 400, 0.05);
	assert_true(blocks.all.items[1].frequency < 1);
}

#endif

/* The dense part takes 6.5 million steps, and the limit for each node allows 8.4 million. */
static void the_work_is_also_limited_in_all(void **state)
{
	enum {
		NODES = 8192,
		DENSE_NODES = 270,
	};
	(void)state;
	CLEANUP(laplacian_deinit) struct laplacian system = { 0 };

	assert_ok(laplacian_reset(&system, NODES));
	for (uint32_t a = 0; a < DENSE_NODES; a++) {
		for (uint32_t b = 0; b < a; b++)
			assert_ok(laplacian_link(&system, a, b, 1));
	}
	assert_ok(laplacian_solve(&system));
	assert_in_range(system.eliminated.count, NODES - DENSE_NODES, NODES - 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(potentials_follow_ohms_law),
		cmocka_unit_test(a_graph_too_dense_to_solve_is_grounded),
		cmocka_unit_test(an_arc_with_no_samples_gets_what_its_neighbours_leave),
		cmocka_unit_test(a_loop_with_no_exit_keeps_its_flow),
		cmocka_unit_test(flow_is_conserved_in_random_graphs),
		cmocka_unit_test(hot_code_that_cannot_be_left_does_not_upset_the_fit),
		cmocka_unit_test(instructions_are_classified_by_their_text),
#ifdef __x86_64__
		cmocka_unit_test(the_cases_of_a_switch_add_up_to_its_entries),
		cmocka_unit_test(an_indirect_tail_call_does_not_heat_an_exception_handler),
#endif
		cmocka_unit_test(the_work_is_also_limited_in_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
