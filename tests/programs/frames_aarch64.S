// SPDX-License-Identifier: GPL-3.0-or-later
// Code for stepped_aarch64.c whose CFI is absent or incomplete, and shapes that JIT compilers emit.

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.macro	end name
	.size	\name, . - \name
	.endm

	.text

// As in the vDSO since Linux 5.8, and in musl.
	nop
function bare_trampoline
	mov	x8, #139
	svc	#0
end bare_trampoline

// As in earlier vDSOs, whose CFI describes only the frame record that the kernel pushes.
	.cfi_startproc
	.cfi_signal_frame
	.cfi_def_cfa x29, 0
	.cfi_offset x29, 0
	.cfi_offset x30, 8
	nop
function described_trampoline
	mov	x8, #139
	svc	#0
	.cfi_endproc
end described_trampoline

function bare_leaf
	sub	sp, sp, #32
	str	x19, [sp, #8]
	mov	x19, #1
	ldr	x19, [sp, #8]
	add	sp, sp, #32
	ret
end bare_leaf

// Its frame record is in the middle of its frame.
function bare_caller
	sub	sp, sp, #64
	stp	x29, x30, [sp, #16]
	add	x29, sp, #16
	blr	x0
	ldp	x29, x30, [sp, #16]
	add	sp, sp, #64
	ret
end bare_caller

// Only a copy of these runs. Each calls the next, and the last calls the function in x0.
	.globl	jit_start, jit_end
jit_start:

function jit_like_v8
	nop
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	stp	x27, x1, [sp, #-16]!
	bl	.Lstub
	bl	.Lhotspot
	mov	sp, x29
	ldp	x29, x30, [sp], #16
	cmp	x0, #1
	b.eq	1f
	nop
1:	ret
end jit_like_v8

function jit_stub
.Lstub:	add	x1, x1, #1
	cbz	x1, 1f
	nop
1:	ret
end jit_stub

function jit_like_hotspot
.Lhotspot:
	nop
	sub	x9, sp, #16
	str	xzr, [x9]
	sub	sp, sp, #48
	stp	x29, x30, [sp, #32]
	add	x29, sp, #32
	blr	x0
	ldp	x29, x30, [sp, #32]
	add	sp, sp, #48
	cmp	sp, x9
	b.eq	1f
	ret
1:	brk	#0
end jit_like_hotspot

jit_end:

	.section .note.GNU-stack, "", %progbits
