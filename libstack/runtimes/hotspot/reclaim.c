// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/reclaim.h"

#include "libbase/clock.h"

/* The format of HotSpot's performance counters, which jstat reads from JVMs of any version. */
enum {
	PERF_FIRST_ENTRY = 24, /* where the prologue has the offset of the first entry */
	PERF_MAX_ENTRIES = 1024,
};

struct perf_entry {
	uint32_t size;
	uint32_t name_offset;
	uint32_t vector_length;
	uint32_t type_and_flags;
	uint32_t data_offset;
	char name[44];
};

enum {
	FIRST_VERSION_WITHOUT_SWEEPER = 20
};

/* Returns the address of the counter's value, or 0, as with -XX:-UsePerfData. */
static uint64_t find_perf_counter(const struct hotspot_library *library,
				  const struct hotspot_layout *layout, const char *name)
{
	uint64_t start = hotspot_library_read(library, layout_offset(layout, VM_PERF_MEMORY),
					      sizeof(uint64_t));
	uint64_t at =
		start + hotspot_library_read(library, start + PERF_FIRST_ENTRY, sizeof(uint32_t));

	for (size_t i = 0; start && i < PERF_MAX_ENTRIES; i++) {
		struct perf_entry entry;
		if (!remote_read(library->memory, (struct runtime_addr){ at }, &entry,
				 sizeof(entry)) ||
		    !entry.size)
			break;
		if (entry.name_offset == offsetof(struct perf_entry, name) &&
		    strncmp(entry.name, name, sizeof(entry.name)) == 0)
			return at + entry.data_offset;
		at += entry.size;
	}
	return 0;
}

/* The value that the counter starts with counts as a reading at time 0. */
static struct cycle_counter find_code_counter(const struct hotspot_library *library,
					      const char *name)
{
	const struct runtime_symbol *symbol = runtime_symbols_find(library->symbols, name);
	if (!symbol)
		return (struct cycle_counter){ 0 };

	struct cursor initial = cursor_over(symbol->initial_value, sizeof(symbol->initial_value));
	return (struct cycle_counter){ .address = hotspot_library_find(library, name),
				       .value = cursor_u32(&initial),
				       .safe_steps = 1 };
}

static struct redefinition_watch find_redefinition_counters(const struct hotspot_library *library,
							    const struct hotspot_layout *layout)
{
	/* This counter of safepoints rises as each begins, and again as it ends. */
	struct redefinition_watch watch = {
		.count.address =
			hotspot_library_find(library, "_ZN11JvmtiExport19_redefinition_countE"),
		.flag_address =
			hotspot_library_find(library, "_ZN11JvmtiExport22_has_redefined_a_classE"),
		.safepoints.address = hotspot_library_find(
			library, "_ZN20SafepointSynchronize18_safepoint_counterE"),
		.safepoints.safe_steps = 2,
	};

	/* A stripped libjvm says only whether an agent is able to redefine classes. */
	if (!watch.count.address && !watch.flag_address)
		watch.flag_address = layout_offset(layout, VM_CAN_REDEFINE);
	if (!watch.safepoints.address) {
		watch.safepoints.address = find_perf_counter(library, layout, "sun.rt.safepoints");
		watch.safepoints.safe_steps = 1;
	}
	return watch;
}

void reclaim_watch_init(struct reclaim_watch *watch, const struct hotspot_library *library,
			const struct hotspot_layout *layout, unsigned version)
{
	bool has_sweeper = version < FIRST_VERSION_WITHOUT_SWEEPER;
	uint64_t collections = hotspot_library_read(library, layout_offset(layout, VM_JAVA_HEAP),
						    sizeof(uint64_t)) +
			       layout_offset(layout, JAVA_HEAP_COLLECTIONS);
	uint64_t unloaded = find_perf_counter(library, layout, "java.cls.unloadedClasses");

	/*
	 * The sweeper frees code only after two scans of the stacks have not found it. Without a
	 * sweeper, it takes a marking cycle, whose start and end are both counted.
	 */
	*watch = (struct reclaim_watch){
		.code = find_code_counter(library, has_sweeper ? "_ZN14NMethodSweeper11_traversalsE"
							       : "_ZN9CodeCache9_gc_epochE"),
		.collections.address = has_sweeper ? collections : 0,
		.classes.address = unloaded ? unloaded : collections,
		.redefinitions = find_redefinition_counters(library, layout),
	};

	if (watch->code.address)
		return;

	/*
	 * A stripped libjvm leaves counters that also move when nothing is reused. Memory is reused
	 * only by a compilation, and each scan of the stacks is an operation of the VM's thread.
	 */
	watch->code.address =
		has_sweeper ? find_perf_counter(library, layout, "sun.threads.vmOperationTime")
			    : collections;
	watch->code_too.address = find_perf_counter(library, layout, "sun.ci.totalCompiles");
}

static bool read_counter(const struct cycle_counter *counter, struct remote_memory *memory,
			 uint32_t *value)
{
	return !counter->address || remote_read(memory, (struct runtime_addr){ counter->address },
						value, sizeof(*value));
}

static void update_counter(struct cycle_counter *counter, uint32_t value, uint64_t now)
{
	if (counter->address && value == counter->value)
		return;
	counter->safe_since = counter->address && value - counter->value <= counter->safe_steps
				      ? counter->at_value_since
				      : now;
	counter->at_value_since = now;
	counter->value = value;
}

struct redefinition_reading {
	uint32_t count;
	uint32_t safepoints;
	bool has_begun;
};

static bool read_redefinitions(const struct redefinition_watch *watch, struct remote_memory *memory,
			       struct redefinition_reading *reading)
{
	uint8_t flag = 0;

	if (!read_counter(&watch->count, memory, &reading->count) ||
	    (watch->flag_address && !watch->has_begun &&
	     !remote_read(memory, (struct runtime_addr){ watch->flag_address }, &flag,
			  sizeof(flag))))
		return false;
	reading->has_begun = watch->has_begun || reading->count || flag;
	return !reading->has_begun ||
	       read_counter(&watch->safepoints, memory, &reading->safepoints);
}

static void update_redefinitions(struct redefinition_watch *watch,
				 struct redefinition_reading reading, uint64_t now)
{
	watch->has_begun = reading.has_begun;
	if (!watch->has_begun)
		return;
	update_counter(&watch->count, reading.count, now);
	update_counter(&watch->safepoints, reading.safepoints, now);
}

bool reclaim_watch_poll(struct reclaim_watch *watch, struct remote_memory *memory)
{
	uint64_t before = clock_now(CLOCK_MONOTONIC);
	uint32_t code = 0;
	uint32_t code_too = 0;
	uint32_t collections = 0;
	uint32_t classes = 0;
	struct redefinition_reading redefinitions = { 0 };

	if (!read_counter(&watch->code, memory, &code) ||
	    !read_counter(&watch->code_too, memory, &code_too) ||
	    !read_counter(&watch->collections, memory, &collections) ||
	    !read_counter(&watch->classes, memory, &classes) ||
	    !read_redefinitions(&watch->redefinitions, memory, &redefinitions))
		return false;

	uint64_t after = clock_now(CLOCK_MONOTONIC);
	update_counter(&watch->code, code, after);
	update_counter(&watch->code_too, code_too, after);
	if (watch->collections.address)
		update_counter(&watch->collections, collections, after);
	update_counter(&watch->classes, classes, after);
	update_redefinitions(&watch->redefinitions, redefinitions, after);
	watch->polled_at = before;
	return true;
}
