// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct error *signals_take_over(int *fd)
{
	static const int taken[] = { SIGCHLD, SIGHUP,  SIGINT,	SIGQUIT,
				     SIGTERM, SIGALRM, SIGUSR1, SIGUSR2 };
	sigset_t set;

	/* With an inherited SIG_IGN, the kernel would discard the exit status of every child. */
	signal(SIGCHLD, SIG_DFL);

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_COUNT(taken); i++)
		sigaddset(&set, taken[i]);

	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	struct sigaction hang_up;
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	*fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (*fd < 0)
		return error_errno(errno, "cannot watch for signals");

	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return NULL;
}

bool signals_next(int fd, struct signalfd_siginfo *signal)
{
	return read(fd, signal, sizeof(*signal)) == sizeof(*signal);
}
