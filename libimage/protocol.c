// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(PROTOCOL_MAX_DESCRIPTORS * sizeof(int))];
};

void descriptors_close(struct descriptors *descriptors)
{
	while (descriptors->count)
		close(descriptors->items[--descriptors->count]);
}

ssize_t protocol_send(int socket, const void *bytes, size_t size,
		      const struct descriptors *descriptors)
{
	struct iovec data = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	union control control = { .bytes = { 0 } };

	if (descriptors && descriptors->count) {
		size_t length = descriptors->count * sizeof(int);
		control.header.cmsg_len = CMSG_LEN(length);
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(control.bytes + CMSG_LEN(0), descriptors->items, length);
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(length);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
}

bool protocol_receive(int socket, void *bytes, size_t size, struct descriptors *descriptors)
{
	struct iovec data = { bytes, size };
	union control control;
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_WAITALL));
	if (received > 0 && message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS) {
		descriptors->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(descriptors->items, control.bytes + CMSG_LEN(0),
		       descriptors->count * sizeof(int));
	}
	return received == (ssize_t)size;
}
