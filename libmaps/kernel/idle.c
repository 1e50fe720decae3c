// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/idle.h"

#include <fnmatch.h>

#include "libbase/macros.h"

/*
 * The kernel's own .cpuidle.text section will not do. A timer interrupt is taken where interrupts
 * are enabled again, as in cpuidle_enter_state() and pv_native_safe_halt(), which lie outside it.
 * A function that is missing here shows in reports under its own name, so nothing is hidden.
 */
static const char *const idle_functions[] = {
	"*_halt", /* native_safe_halt, pv_native_safe_halt, acpi_safe_halt, tdx_safe_halt */
	"acpi_idle_*",	  "acpi_processor_ffh_*_enter",
	"arch_cpu_idle*", "cpu_do_idle",
	"cpu_idle_poll",  "cpu_startup_entry",
	"cpuidle_*",	  "default_idle*",
	"do_idle",	  "intel_idle*",
	"io_idle",	  "mwait_idle*",
	"poll_idle",	  "*psci_enter_*idle_state",
	"psw_idle*",	  "pseries_*_idle*",
	"snooze_loop",	  "xen_hypercall_sched_op",
};

bool kernel_function_is_idle(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(idle_functions); i++) {
		if (fnmatch(idle_functions[i], name, 0) == 0)
			return true;
	}
	return false;
}
