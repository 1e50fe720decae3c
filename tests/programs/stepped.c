// SPDX-License-Identifier: GPL-3.0-or-later
/* Stops for its tracer, and then passes briefly through every kind of frame. */
#include "burn.h"

#include <signal.h>

static DISTINCT void saves_registers(void)
{
	__builtin_unwind_init(); // NOLINT(bugprone-signal-handler)
	KEEP(0);
}

static DISTINCT void realigned(size_t size)
{
	_Alignas(256) char fixed[8];
	char varying[size]; // NOLINT(clang-diagnostic-vla)
	KEEP(fixed);
	KEEP(varying);
	saves_registers();
	KEEP(0);
}

static DISTINCT void handler(int signal_number)
{
	realigned((size_t)signal_number);
	KEEP(0);
}

static DISTINCT int compare(const void *a, const void *b)
{
	if (*(const int *)a == 3)
		kill(getpid(), SIGUSR1);
	return *(const int *)a - *(const int *)b;
}

int main(void)
{
	int values[] = { 3, 1, 2 };
	char text[32];

	signal(SIGUSR1, handler);
	raise(SIGSTOP);
	qsort(values, 3, sizeof(*values), compare);
	KEEP(time(NULL)); /* The vDSO's other clocks would start over for ever when stepped. */
	KEEP(snprintf(text, sizeof(text), "%d", values[0]));
	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
	if (vfork() == 0)
		_exit(0);
	_exit(0);
}
