// SPDX-License-Identifier: GPL-3.0-or-later

/* Names the routines inside a blob of stubs, such as call_stub and jbyte_arraycopy. */
#pragma once

#include "libstack/runtimes/hotspot/vm.h"

struct stub {
	uint64_t start;
	uint64_t end;
	uint64_t name_address;
	const char *name;
	const uint8_t *code; /* may be NULL */
};

/* Returns NULL if no routine is known there, as always with a stripped libjvm. */
const struct stub *stub_find(struct vm *vm, uint64_t address);
