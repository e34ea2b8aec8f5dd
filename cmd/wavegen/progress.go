package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// progress keeps one line of a terminal up to date. A run that is quick shows none.
type progress struct {
	mu       sync.Mutex
	terminal *os.File
	next     time.Time
	shown    bool
}

// newProgress returns nil unless standard error is a terminal.
func (c *cli) newProgress() *progress {
	if file, ok := c.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{terminal: file, next: time.Now().Add(500 * time.Millisecond)}
	}
	return nil
}

func (p *progress) update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := time.Now(); p.terminal != nil && now.After(p.next) {
		p.next, p.shown = now.Add(100*time.Millisecond), true
		fmt.Fprintf(p.terminal, "\rcompiling %3d%%", 100*done/total)
	}
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprintf(p.terminal, "\r%14s\r", "")
	}
	p.terminal = nil
}
