// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/protocol.h"

#include <unistd.h>

#include "libbase/packet.h"

void descriptors_close(struct descriptors *descriptors)
{
	while (descriptors->count)
		close(descriptors->items[--descriptors->count]);
}

bool descriptors_send(int socket, const struct descriptors *descriptors)
{
	for (size_t i = 0; i < descriptors->count; i++) {
		if (!packet_send(socket, "", 1, descriptors->items[i]))
			return false;
	}
	return packet_send(socket, "", 1, -1);
}

bool descriptors_receive(int socket, struct descriptors *descriptors)
{
	char byte;
	for (int fd; packet_receive(socket, &byte, 1, &fd) == 1;) {
		if (fd < 0)
			return true;
		if (descriptors->count < ARRAY_COUNT(descriptors->items))
			descriptors->items[descriptors->count++] = fd;
		else
			close(fd);
	}
	return false;
}
