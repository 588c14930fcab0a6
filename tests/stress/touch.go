// Four goroutines take 2,000 faults each, and the runtime then leaves by a raw exit_group.
package main

// #include <unistd.h>
import "C"

import (
	"os"
	"sync"
	"syscall"
)

const pages = 2000

func touch(size int) {
	memory, _ := syscall.Mmap(-1, 0, pages*size, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE)
	for offset := 0; offset < len(memory); offset += size {
		memory[offset] = 1
	}
}

func main() {
	var workers sync.WaitGroup
	for i := 0; i < 4; i++ {
		workers.Add(1)
		go func() {
			touch(int(C.getpagesize()))
			workers.Done()
		}()
	}
	workers.Wait()
	os.Exit(3)
}
