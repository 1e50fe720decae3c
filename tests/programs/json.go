// SPDX-License-Identifier: GPL-3.0-or-later

// An ordinary Go program: goroutines that encode and decode JSON, and so allocate and collect
// garbage. Usage: json ROUNDS [PROFILE], where Go's own profiler writes to PROFILE.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
)

type order struct {
	ID      int
	Placed  time.Time
	Tags    []string
	Amounts map[string]float64
	Parts   []order
}

func makeOrder(id, depth int) order {
	made := order{ID: id, Placed: time.Now(), Amounts: map[string]float64{}}
	for i := 0; i < 4; i++ {
		made.Tags = append(made.Tags, fmt.Sprint("tag", id+i))
		made.Amounts[made.Tags[i]] = float64(id) / 7
		if depth > 0 {
			made.Parts = append(made.Parts, makeOrder(id+i, depth-1))
		}
	}
	return made
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func work(ids <-chan int, done *sync.WaitGroup) {
	defer done.Done()
	for id := range ids {
		text, err := json.Marshal(makeOrder(id, 3))
		check(err)
		check(json.Unmarshal(text, new(order)))
		check(json.Unmarshal(text, new(interface{})))
	}
}

func main() {
	rounds, err := strconv.Atoi(os.Args[1])
	check(err)
	if len(os.Args) > 2 {
		file, err := os.Create(os.Args[2])
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}

	ids := make(chan int)
	var done sync.WaitGroup
	for i := 0; i < 8; i++ {
		done.Add(1)
		go work(ids, &done)
	}
	for id := 0; id < rounds; id++ {
		ids <- id
	}
	close(ids)
	done.Wait()
}
