// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* The variables and the ring buffer that all the programs use. */
#pragma once

#include "collector/sources/bpf/kernel/cpu.h"

/* The collector sets these before the programs are loaded. */
const volatile struct capture_settings settings SEC(".rodata");
struct capture_counters counters = { 0 };
bool is_paused = false;

/* The collector chooses its size. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

/* The collector is woken each time that this many bytes have been written. It polls otherwise. */
#define BATCH_BYTES (2 << 20)

static __always_inline bool is_ring_nearly_full(void)
{
	return bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) >
	       bpf_ringbuf_query(&records, BPF_RB_RING_SIZE) / 4 * 3;
}

/* The flags for a record of `size` bytes that is about to be reserved. */
static __always_inline uint64_t wake_flags(uint32_t size)
{
	uint64_t position = bpf_ringbuf_query(&records, BPF_RB_PROD_POS);
	uint64_t next = position + BPF_RINGBUF_HDR_SZ + size;

	return (position ^ next) >= BATCH_BYTES ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}
