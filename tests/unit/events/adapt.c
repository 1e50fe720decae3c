// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/adapt.h"

#include <errno.h>

#include "collector/events/catalog.h"
#include "collector/events/open_error.h"
#include "tests/unit/events/machine.h"

static int allow_all(const struct perf_event_attr *attr, int cpu)
{
	(void)attr, (void)cpu;
	return 0;
}

static int without_pmu(const struct perf_event_attr *attr, int cpu)
{
	(void)cpu;
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static int unprivileged_without_pmu(const struct perf_event_attr *attr, int cpu)
{
	return attr->exclude_kernel ? without_pmu(attr, cpu) : EACCES;
}

static uint64_t two_gigahertz(void)
{
	return 2000000;
}

static struct error *adapt(struct event_list *list, const char *specs,
			   int (*probe)(const struct perf_event_attr *, int))
{
	assert_ok(parse(list, specs));
	return event_list_adapt_to(list, &(struct event_host){ probe, two_gigahertz, 20000 });
}

static void cycles_stay_where_they_open(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(adapt(&list, "cycles:5000", allow_all));
	assert_string_equal(list.events.items[0].name, "cycles");
	assert_int_equal(first_attr(&list)->sample_period, 5000);
	assert_false(list.fell_back || list.events.items[0].kernel_refused);
}

static void cpu_clock_stands_in_at_the_same_pace(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	make_hybrid();
	assert_ok(adapt(&list, "CPU_CLK_UNHALTED:1000000:0:0:1", without_pmu));
	assert_true(list.fell_back);
	assert_string_equal(list.events.items[0].name, "cpu-clock:u");
	assert_int_equal(first_attr(&list)->sample_period, 500000);
	assert_int_equal(list.events.items[0].encodings.count, 1);
	check_encoding(list.events.items[0].encodings.items, PERF_TYPE_SOFTWARE, 0, "0,2-5,7");

	assert_ok(adapt(&list, "cycles:6000", without_pmu));
	assert_int_equal(first_attr(&list)->sample_period, 100000);
	assert_ok(adapt(&list, "cycles:pp:freq=99", without_pmu));
	assert_int_equal(first_attr(&list)->sample_freq, 99);
	assert_int_equal(first_attr(&list)->precise_ip, 0);
	assert_fails(adapt(&list, "instructions", without_pmu), "cannot open instructions");
}

static void a_stand_in_is_not_counted_twice(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(adapt(&list, "cycles,cpu-clock:freq=50,cs", without_pmu));
	assert_int_equal(list.events.count, 2);
	assert_int_equal(first_attr(&list)->sample_freq, 50);
}

static void kernel_mode_is_given_up_unless_asked_for(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(adapt(&list, "CPU_CLK_UNHALTED:1000000:0:1:1", unprivileged_without_pmu));
	assert_true(list.events.items[0].kernel_refused && first_attr(&list)->exclude_kernel);
	assert_string_equal(list.events.items[0].name, "cpu-clock");

	assert_ok(adapt(&list, "cpu-clock:u", unprivileged_without_pmu));
	assert_false(list.events.items[0].kernel_refused);
	assert_fails(adapt(&list, "cpu-clock:k", unprivileged_without_pmu),
		     "cannot open cpu-clock:k");
	assert_fails(adapt(&list, "cpu-clock:u:k", unprivileged_without_pmu), "cannot open");
}

static void rates_above_the_limit_are_explained(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(adapt(&list, "cpu-clock:freq=20000,task-clock:50000,faults:1", allow_all));
	assert_fails(adapt(&list, "cycles:freq=20001", allow_all), "max_sample_rate is 20000");
	assert_fails(adapt(&list, "cpu-clock:25000", allow_all),
		     "sysctl kernel.perf_event_max_sample_rate=40000");
	assert_fails(adapt(&list, "task-clock:1", allow_all), "in nanoseconds");
}

static int with_ibs(const struct perf_event_attr *attr, int cpu)
{
	(void)cpu;
	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	return attr->precise_ip && (attr->exclude_guest || attr->exclude_hv || attr->exclude_kernel)
		       ? EINVAL
		       : 0;
}

static void precision_is_fitted_to_the_pmu(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(adapt(&list, "cycles:p", with_ibs));
	assert_int_equal(first_attr(&list)->precise_ip, 1);
	assert_false(first_attr(&list)->exclude_guest || first_attr(&list)->exclude_hv);
	assert_ok(adapt(&list, "cycles:P", with_ibs));
	assert_int_equal(first_attr(&list)->precise_ip, 2);
	assert_ok(adapt(&list, "cycles:uP", with_ibs));
	assert_int_equal(first_attr(&list)->precise_ip, 0);
	assert_true(first_attr(&list)->exclude_guest);
	assert_fails(adapt(&list, "cycles:ppp", with_ibs), "cannot open cycles");

	assert_ok(adapt(&list, "cycles:P", allow_all));
	assert_int_equal(first_attr(&list)->precise_ip, 3);
	assert_true(first_attr(&list)->exclude_guest);
	assert_ok(adapt(&list, "cycles:PP", allow_all));
	assert_int_equal(first_attr(&list)->precise_ip, 2);
	assert_ok(adapt(&list, "cycles:P", without_pmu));
	assert_true(list.fell_back);
	assert_int_equal(first_attr(&list)->precise_ip, 0);
}

static int in_all_modes_only(const struct perf_event_attr *attr, int cpu)
{
	(void)cpu;
	return attr->exclude_user || attr->exclude_kernel ? EINVAL : 0;
}

static void a_pmu_without_modes_is_named_as_such(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_fails(adapt(&list, "instructions:u", in_all_modes_only), "cannot tell user mode");
}

static int on_small_cores(const struct perf_event_attr *attr, int cpu)
{
	(void)attr;
	return cpu >= 4 ? 0 : ENOENT;
}

static void an_event_of_one_core_type_is_used_there(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	AUTO_VECTOR cpu_vector cpus = { 0 };
	AUTO_BUFFER struct buffer note = { 0 };
	make_hybrid();
	assert_ok(adapt(&list, "instructions", on_small_cores));
	const struct event *event = list.events.items;
	assert_int_equal(event->encodings.count, 1);
	check_encoding(event->encodings.items, PERF_TYPE_HARDWARE, 0xa00000001, "4,5,7");

	assert_ok(cpus_parse("4,7", &cpus));
	assert_ok(cpus_note_partial_event(event, &cpus, &note));
	assert_int_equal(note.bytes.count, 0);
	assert_ok(cpus_online("sys", &cpus));
	assert_ok(cpus_note_partial_event(event, &cpus, &note));
	assert_contains(buffer_text(&note), "instructions exists only on CPUs 4-5,7,");
	assert_ok(cpus_parse("0", &cpus));
	assert_fails(cpus_note_partial_event(event, &cpus, &note), "no CPU of --cpu-list");
}

static struct error *explain(struct perf_policy policy, struct perf_event_attr attr, pid_t pid,
			     int errnum)
{
	return open_error_explain(&(struct open_error){ "it", &attr, pid, 3, errnum }, &policy);
}

static void a_denial_names_what_is_responsible(void **state)
{
	(void)state;
	struct perf_event_attr both = { .type = PERF_TYPE_SOFTWARE };
	struct perf_event_attr user = { .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1 };
	struct perf_policy policy = { .is_supported = true, .paranoid = 2 };

	assert_fails(explain(policy, both, 0, EACCES), "perf_event_paranoid is 2, and kernel mode");
	assert_fails(explain(policy, both, 0, EACCES), "sysctl kernel.perf_event_paranoid=1");
	assert_fails(explain(policy, user, -1, EACCES), "sysctl kernel.perf_event_paranoid=0");
	assert_fails(explain(policy, user, 42, EACCES), "process 42 is another user's");
	policy.paranoid = 3;
	assert_fails(explain(policy, user, 0, EACCES), "sysctl kernel.perf_event_paranoid=2");
	policy.is_privileged = true;
	assert_fails(explain(policy, user, 0, EACCES), "security module");
	policy.has_filter = true;
	assert_fails(explain(policy, user, 0, EPERM), "seccomp filter");
	assert_fails(explain(policy, user, 0, ENOSYS), "--cap-add PERFMON");
	policy.has_only_perfmon = true;
	assert_fails(explain(policy, user, 0, EACCES), "do not accept CAP_PERFMON");
}

static void other_refusals_name_their_limit(void **state)
{
	(void)state;
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .freq = 1,
					 .sample_freq = 900 };
	struct perf_event_attr precise = { .precise_ip = 2 };
	struct perf_policy policy = { .max_sample_rate = 500, .open_files = 64 };

	assert_fails(explain(policy, clock, 0, EINVAL), "max_sample_rate is 500");
	assert_fails(explain(policy, clock, 0, EMFILE), "limit of 64 open files");
	assert_fails(explain(policy, clock, 0, ENODEV), "CPU 3 is offline");
	assert_fails(explain(policy, clock, 0, ENOSYS), "CONFIG_PERF_EVENTS");
	assert_fails(explain(policy, clock, 42, ESRCH), "no process 42");
	assert_fails(explain(policy, precise, 0, ENOENT), "no PMU");
	policy.has_core_pmu = true;
	assert_fails(explain(policy, precise, 0, EOPNOTSUPP), "precision 2");
}

static void another_machines_pmu_is_named_as_such(void **state)
{
	(void)state;
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	assert_ok(catalog_start());
	if (pfm_get_pmu_info(PFM_PMU_INTEL_SKL, &pmu) != PFM_SUCCESS || pmu.is_present)
		skip_because("libpfm4 lacks Skylake, or this machine is one");
	AUTO_EVENTS struct event_list list = { 0 };
	assert_fails(parse(&list, "skl::INST_RETIRED:ANY_P"), "is the PMU of Intel Skylake");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(cycles_stay_where_they_open),
		scratch_test(cpu_clock_stands_in_at_the_same_pace),
		scratch_test(a_stand_in_is_not_counted_twice),
		scratch_test(kernel_mode_is_given_up_unless_asked_for),
		scratch_test(rates_above_the_limit_are_explained),
		scratch_test(precision_is_fitted_to_the_pmu),
		scratch_test(a_pmu_without_modes_is_named_as_such),
		scratch_test(an_event_of_one_core_type_is_used_there),
		scratch_test(a_denial_names_what_is_responsible),
		scratch_test(other_refusals_name_their_limit),
		scratch_test(another_machines_pmu_is_named_as_such),
	};
	unsetenv("LIBPFM_ENCODE_INACTIVE");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
