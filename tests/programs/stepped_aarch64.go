// SPDX-License-Identifier: GPL-3.0-or-later
// walk passes briefly through Go's kinds of frame. No function checks its stack, since
// the scheduler would take that chance to preempt a goroutine that is stepped.
package main

import "runtime"

type block struct{ words [32]int }

var sink int
var kept block

//go:noinline
//go:nosplit
func leaf() { sink++ }

//go:noinline
//go:nosplit
func leafWithLocals(i int) {
	var locals [6]int
	locals[i] = sink
	sink = locals[5-i]
}

// The runtime clears and copies a block of this size with Duff's device.
//
//go:noinline
//go:nosplit
func copies(i int) {
	var b block
	b.words[i] = sink
	kept = b
}

// A frame this large is allocated by way of a scratch register.
//
//go:noinline
//go:nosplit
func largeFrame(i int) {
	var locals [40]int
	locals[i] = sink
	leaf()
	sink = locals[39-i]
}

//go:noinline
//go:nosplit
func calls(callee func()) {
	callee()
	sink++
}

//go:noinline
//go:nosplit
func scenes() {
	defer leaf()
	leafWithLocals(1)
	copies(2)
	largeFrame(3)
	calls(leaf)
}

//go:noinline
//go:nosplit
func walk() {
	scenes()
	sink++
}

func main() {
	runtime.LockOSThread()
	walk()
}
