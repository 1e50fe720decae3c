// SPDX-License-Identifier: GPL-3.0-or-later

// Blocks in a system call, while the runtime's other threads are idle.
package main

import "syscall"

//go:noinline
func doze() {
	left := syscall.Timespec{Sec: 1}
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

func main() {
	doze()
}
