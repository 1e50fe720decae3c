// SPDX-License-Identifier: GPL-3.0-or-later

// Adds calls from Go to C, and back, to scenes.go.
package main

/*
#cgo CFLAGS: -O0
extern void calledBack(char *page);
static void touch_in_c(char *page) { *page = 1; }
static void call_back(char *page) { calledBack(page); }
*/
import "C"
import "unsafe"

//export calledBack
func calledBack(page *C.char) { touchFromC(page) }

//go:noinline
func touchFromC(page *C.char) { *page = 1 }

//go:noinline
func callC() {
	for i := 0; i < faults; i++ {
		C.touch_in_c((*C.char)(unsafe.Pointer(&freshPage()[0])))
		C.call_back((*C.char)(unsafe.Pointer(&freshPage()[0])))
	}
}

func init() { moreScenes = callC }
