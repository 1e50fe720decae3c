// SPDX-License-Identifier: GPL-3.0-or-later

// Takes page faults on stacks of many shapes, and prints what Go's own traceback says of each, as
// "LEAF<tab>FUNCTION FILE:LINE<tab>...". With TIMED set, it spends time in the vDSO and in its
// signal handler instead. It imports little, so that it builds quickly in any mode.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

const faults = 20

func freshPage() []byte {
	page, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	return page
}

func printStack(leaf string, calls []uintptr) {
	print(leaf)
	for frames, more := runtime.CallersFrames(calls), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		print("\t", frame.Function, " ", frame.File, ":", frame.Line)
	}
	println()
}

// The callers of the function that calls this one.
//
//go:noinline
func printCallers(leaf string) {
	calls := make([]uintptr, 200)
	printStack(leaf, calls[:runtime.Callers(3, calls)])
}

// It has no frame, so frame pointers alone would skip its caller.
//
//go:noinline
func touch(page []byte) { page[0] = 1 }

//go:noinline
func probe() {
	printCallers("main.probe")
	for i := 0; i < faults; i++ {
		touch(freshPage())
	}
}

func inner() { probe() }
func outer() { inner() }

type shape struct{ sides int }

//go:noinline
func (s *shape) method() { outer() }

//go:noinline
func keep(table []int) { table[len(table)-1]++ }

//go:noinline
func largeFrame() {
	var table [1024]int
	keep(table[:])
	outer()
}

//go:noinline
func recurse(depth int) {
	var table [256]int
	keep(table[:])
	if depth == 0 {
		probe()
	} else {
		recurse(depth - 1)
	}
}

var nowhere *int

// The signal handler makes the store appear to call sigpanic().
//
//go:noinline
func crash(deferred func()) {
	defer deferred()
	*nowhere = 1
}

func probeAndRecover() {
	probe()
	recover()
}

// The runtime writes the addresses while it runs on the thread's own stack.
//
//go:noinline
func onSystemStack() {
	for i := 0; i < faults; i++ {
		calls := (*[64]uintptr)(unsafe.Pointer(&freshPage()[0]))[:]
		if count := runtime.Callers(0, calls); i == 0 {
			printStack("runtime.Callers", calls[:count])
		}
	}
}

var done = make(chan bool)

func worker() {
	outer()
	done <- true
}

//go:linkname nanotime runtime.nanotime
func nanotime() int64

func cpuTime() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

//go:noinline
func repeat(action func()) {
	for end := cpuTime() + 100e6; cpuTime() < end; {
		for i := 0; i < 500; i++ {
			action()
		}
	}
}

func readClock()       { nanotime() }
func justRecover()     { recover() }
func crashAndRecover() { crash(justRecover) }

// scenes_cgo.go adds to these.
var moreScenes = func() {}

func main() {
	if _, isTimed := syscall.Getenv("TIMED"); isTimed {
		repeat(readClock)
		repeat(crashAndRecover)
		return
	}
	new(shape).method()
	largeFrame()
	recurse(20)
	crash(probeAndRecover)
	onSystemStack()
	go worker()
	<-done
	moreScenes()
}
