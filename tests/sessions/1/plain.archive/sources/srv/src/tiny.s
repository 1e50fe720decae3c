# SPDX-License-Identifier: GPL-3.0-or-later
	.globl	_start
	.type	_start, @function
_start:
	.cfi_startproc
	.cfi_undefined rip
	call	spin
	mov	$60, %eax
	xor	%edi, %edi
	syscall
	.cfi_endproc
	.size	_start, . - _start

	.type	spin, @function
spin:
	.cfi_startproc
	mov	$20000000, %ecx
1:	imul	%eax, %eax
	dec	%ecx
	jnz	1b
	ret
	.cfi_endproc
	.size	spin, . - spin
