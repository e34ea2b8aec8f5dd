// Package harness runs a Kubernetes control plane and Argo CD for tests. Only the kubelet is simulated.
// Servers start when a test first asks for them, and all tests of a run share them.
package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// dirVariable holds the run's directory, and tells the inner process from the outer one.
const dirVariable = "WAVEGEN_E2E_DIR"

var keep = flag.Bool("keep", false, "keep the servers' logs and the repositories after a run that passes")

func runDir() string { return os.Getenv(dirVariable) }

// Main is the TestMain. It runs the tests again in network and process namespaces of their own.
// There, two runs cannot collide on a port, nothing but loopback can be reached, and the kernel ends
// every server when the tests end.
func Main(m *testing.M) {
	flag.Parse()
	run := isolate
	if runDir() != "" {
		run = func() (int, error) {
			if err := raiseLoopback(); err != nil {
				return 0, fmt.Errorf("bringing up the loopback interface: %w", err)
			}
			return m.Run(), nil
		}
	}
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		status = 2
	}
	os.Exit(status)
}

func isolate() (int, error) {
	if os.Getenv("ARGOCD_SOURCE") == "" {
		return 0, errors.New("start the tests with e2e/run, which builds the programs that they need")
	}
	dir, err := os.MkdirTemp("", "wavegen-e2e-")
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), dirVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the inner process gets it too; outlive it, to say where the logs are
	err = cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return 0, errors.Join(fmt.Errorf("creating namespaces, which needs root or unprivileged user namespaces: %w", err), os.Remove(dir))
	}
	if !cmd.ProcessState.Success() || *keep {
		fmt.Println("logs and repositories are in", dir)
		return cmd.ProcessState.ExitCode(), nil
	}
	return 0, os.RemoveAll(dir)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
