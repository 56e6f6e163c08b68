// SPDX-License-Identifier: GPL-2.0-or-later

// Goroutines build trees and drop them, which keeps Go's collector busy.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

const (
	workers = 4
	trees   = 100
	depth   = 10
)

type node struct {
	left, right *node
}

func build(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{build(depth - 1), build(depth - 1)}
}

func (tree *node) size() int {
	if tree == nil {
		return 0
	}
	return 1 + tree.left.size() + tree.right.size()
}

func main() {
	var group sync.WaitGroup
	var memory runtime.MemStats
	finished := make(chan int, workers)

	for id := 0; id < workers; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			nodes := 0
			for i := 0; i < trees; i++ {
				nodes += build(depth).size()
			}
			finished <- nodes + id
		}(id)
	}
	group.Wait()
	runtime.ReadMemStats(&memory)
	fmt.Println(memory.NumGC, "collections in", memory.PauseTotalNs, "ns")
	fmt.Println(<-finished, <-finished, <-finished, <-finished)
}
