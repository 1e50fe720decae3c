// SPDX-License-Identifier: GPL-3.0-or-later

// Burns on the main goroutine and then on another.
package main

var sum uint64

//go:noinline
func leaf() {
	for i := uint64(0); i < 200000; i++ {
		sum += i
	}
}

//go:noinline
func mid() {
	for turns := 0; turns < 200; turns++ {
		leaf()
	}
}

var done = make(chan bool)

func worker() {
	mid()
	close(done)
}

func main() {
	mid()
	go worker()
	<-done
}
