// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/packet.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_over(struct iovec *data, union control *control)
{
	/* CMSG_SPACE's padding would leave room for a second descriptor. */
	return (struct msghdr){ .msg_iov = data,
				.msg_iovlen = 1,
				.msg_control = control,
				.msg_controllen = control ? CMSG_LEN(sizeof(int)) : 0 };
}

bool packet_send(int socket, const void *bytes, size_t size, int fd)
{
	union control control = { .header = { .cmsg_len = CMSG_LEN(sizeof(fd)),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));

	struct iovec data = { (void *)bytes, size };
	struct msghdr message = message_over(&data, fd < 0 ? NULL : &control);
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

ssize_t packet_receive(int socket, void *bytes, size_t size, int *fd)
{
	union control control = { 0 };
	struct iovec data = { bytes, size };
	struct msghdr message = message_over(&data, &control);

	*fd = -1;
	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (received < 0)
		return -1;
	if (control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(*fd)))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));

	bool is_truncated = message.msg_flags & (MSG_TRUNC | MSG_CTRUNC);
	if (*fd >= 0 && (is_truncated || !received)) {
		close(*fd);
		*fd = -1;
	}
	if (!is_truncated)
		return received;
	errno = message.msg_flags & MSG_TRUNC ? EMSGSIZE : EMFILE;
	return -1;
}
