// SPDX-License-Identifier: GPL-2.0-or-later
// Benchmarks for Go's testing. A step takes three instructions.

package spin

import (
	"fmt"
	"testing"
)

const steps = 2000

//go:noinline
func spin(count int) {
	for i := 0; i < count; i++ { // the change
	}
}

func TestOther(t *testing.T) {
	fmt.Println("a test ran")
}

func BenchmarkFirst(b *testing.B) {
	fmt.Println("this splits the line of the report")
	spin(50000)
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		spin(1000)
	}
}

func BenchmarkSecond(b *testing.B) {
	for i := 0; i < b.N; i++ {
		spin(steps)
	}
}

func BenchmarkThird(b *testing.B) {
	b.Run("inner", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			spin(3000)
		}
		b.StopTimer()
		spin(50000)
	})
}
