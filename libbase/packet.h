// SPDX-License-Identifier: GPL-3.0-or-later
/* Packets on a SOCK_SEQPACKET Unix socket, each of which may carry one file descriptor. */
#pragma once

#include <sys/types.h>

#include "libbase/macros.h"

/* `size` is not 0. Sends a copy of `fd` unless it is -1. Sets errno, and raises no SIGPIPE. */
MUST_CHECK bool packet_send(int socket, const void *bytes, size_t size, int fd);

/*
 * Returns the packet's size, 0 once the peer has closed its end, or -1 with errno set: EMSGSIZE if
 * the packet exceeds `size`, EMFILE if its descriptor could not be received. Sets *fd to that
 * descriptor or to -1. The peer need not be trusted.
 */
ssize_t packet_receive(int socket, void *bytes, size_t size, int *fd);
