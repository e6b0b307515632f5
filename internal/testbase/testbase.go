// Package testbase waits for conditions and finds free ports. It needs only the standard library, since
// sdk/sdktest links it into other people's tests. This module's tests reach it through testenv.
package testbase

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long because tests share busy machines.
const patience = 60 * time.Second

// Eventually fails the test unless condition comes true within a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Poll(condition) {
		t.Fatalf("gave up waiting for: %s", what)
	}
}

// Poll says whether condition comes true within a minute.
func Poll(condition func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

var (
	portsMu sync.Mutex
	// portsGiven are held for UDP, so that FreePort in another process passes them over while their service is stopped.
	portsGiven []net.PacketConn
)

// FreePort returns a loopback port that is free now and that it has not returned before. It stays below the
// ports that systems give to outgoing connections, so that none of those takes the port while its service is stopped.
func FreePort() (int, error) { return FreePorts(0) }

// FreePorts is [FreePort] for a program that listens at these offsets from the port, none above 1000.
func FreePorts(offsets ...int) (int, error) {
	const first, count = 10000, 21000
	portsMu.Lock()
	defer portsMu.Unlock()
	var err error
	for range 100 {
		port := first + rand.IntN(count)
		for _, offset := range offsets {
			if err = reserve(port + offset); err != nil {
				break
			}
		}
		if err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("found no free loopback port: %w", err)
}

func reserve(port int) error {
	held, err := net.ListenPacket("udp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	if err := tryPort(port); err != nil {
		held.Close()
		return err
	}
	portsGiven = append(portsGiven, held)
	return nil
}

// tryPort keeps other tests from forking meanwhile: until its exec, a child would hold the port.
func tryPort(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	return listener.Close()
}
