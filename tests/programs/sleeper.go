// SPDX-License-Identifier: GPL-3.0-or-later

// Blocks in a system call, while the runtime's other threads are idle.
package main

import "syscall"

//go:noinline
func doze() {
	left := syscall.Timespec{Nsec: 400e6}
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

func main() {
	doze()
}
