package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// dieWithTest has the kernel kill the process when the thread that started it ends, as it does if the test binary crashes.
func dieWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// Resident is the process's resident set, in bytes.
func (p *Process) Resident() int64 {
	p.t.Helper()
	var size, pages int64
	if _, err := fmt.Sscan(p.procFile("statm"), &size, &pages); err != nil {
		p.t.Fatalf("the memory of %s: %v", p, err)
	}
	return pages * int64(os.Getpagesize())
}

// Peak is the largest resident set that the process has had, in bytes.
func (p *Process) Peak() int64 {
	p.t.Helper()
	var kibibytes int64
	_, line, _ := strings.Cut(p.procFile("status"), "VmHWM:")
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		p.t.Fatalf("the memory of %s: %v", p, err)
	}
	return kibibytes << 10
}

// Descriptors counts the process's open files and sockets.
func (p *Process) Descriptors() int {
	p.t.Helper()
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid))
	if err != nil {
		p.t.Fatal(err)
	}
	return len(open)
}

// CPU is the processor time that the process has used.
func (p *Process) CPU() time.Duration {
	p.t.Helper()
	used, err := cpuOf(p.cmd.Process.Pid)
	if err != nil {
		p.t.Fatalf("the processor time of %s: %v", p, err)
	}
	return used
}

// FamilyCPU adds to [Process.CPU] the time of its children, as PostgreSQL's backends are.
// That of the children that have ended is known to a hundredth of a second.
func (p *Process) FamilyCPU() time.Duration {
	p.t.Helper()
	used, stat := p.CPU(), p.procFile("stat")
	for _, ticks := range strings.Fields(stat[strings.LastIndex(stat, ")")+1:])[13:15] {
		count, _ := strconv.Atoi(ticks)
		used += time.Duration(count) * 10 * time.Millisecond
	}
	for child := range strings.FieldsSeq(p.procFile(fmt.Sprintf("task/%d/children", p.cmd.Process.Pid))) {
		pid, _ := strconv.Atoi(child)
		if its, err := cpuOf(pid); err == nil { // it may have ended
			used += its
		}
	}
	return used
}

// cpuOf reads the clock that clock_getcpuclockid(3) names, which counts nanoseconds.
func cpuOf(pid int) (time.Duration, error) {
	const scheduledTime = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduledTime), &used)
	return time.Duration(used.Nano()), err
}

// LimitFileSize makes the process's writes fail beyond so many bytes of a file, and returns a function that ends that.
func (p *Process) LimitFileSize(size uint64) (lift func()) {
	p.t.Helper()
	var usual unix.Rlimit
	pid := p.cmd.Process.Pid
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual); err != nil {
		p.t.Fatal(err)
	}
	set := func(limit unix.Rlimit) {
		if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil); err != nil {
			p.t.Fatal(err)
		}
	}
	set(unix.Rlimit{Cur: size, Max: usual.Max})
	return func() { set(usual) }
}

func (p *Process) procFile(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(content)
}
