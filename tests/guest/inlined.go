// SPDX-License-Identifier: GPL-2.0-or-later
// Goroutines whose stacks grow. With extra true, an inlined function is slower.

package main

import "fmt"

const extra = false

func weigh(items []uint32, i int) uint32 {
	weight := items[i] * 31
	if extra {
		weight ^= weight/(items[i/2]+1) + weight/(items[i/3]+1)*7 // planted
	}
	return weight
}

//go:noinline
func price(items []uint32) (sum uint32) {
	for i := range items {
		sum += weigh(items, i)
	}
	return
}

func descend(items []uint32, depth int) uint32 {
	if depth == 0 {
		return price(items)
	}
	return descend(items, depth-1) + 1
}

func clerk(orders chan []uint32, sums chan uint32) {
	for items := range orders {
		sums <- descend(items, 2000) + price(items)
	}
}

func main() {
	items := make([]uint32, 20000)
	orders, sums := make(chan []uint32), make(chan uint32)
	for i := 0; i < 3; i++ {
		go clerk(orders, sums)
	}
	for i := 0; i < 10; i++ {
		orders <- items
		fmt.Println(<-sums + price(items))
	}
}
