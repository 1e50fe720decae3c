// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * How HotSpot lays out frames on one kind of CPU. To add a CPU, write its `struct hotspot_abi` in
 * abi.c, from frame_CPU.hpp and the template interpreter's generator. The steps of frames.h assume
 * that a call pushes its return address, so a CPU with a link register needs work there too.
 */
#pragma once

#include "libstack/arch/cpu.h"

struct hotspot_abi {
	const struct cpu *cpu;
	uint8_t bytecode_pointer; /* the interpreter's register for it, as a DWARF number */
	uint8_t sender_sp;	  /* has the caller's stack pointer as the interpreter is entered */

	/* Offsets from the frame pointer of an interpreted frame. */
	int8_t sender_sp_slot;
	int8_t last_sp_slot; /* the stack pointer at the frame's call of Java code, or 0 */
	int8_t method_slot;
	int8_t bytecode_slot;
	int8_t bytecode_slot_in_jdk_8;
};

/* Returns NULL for a CPU whose frames are not known. */
const struct hotspot_abi *hotspot_abi_of_machine(uint16_t machine);
