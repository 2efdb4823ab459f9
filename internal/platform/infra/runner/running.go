package runner

import "sync"

// Running tracks a runner's processes so that closing the runner can end them. The zero value is ready.
type Running struct {
	mu        sync.Mutex
	closed    bool
	processes map[Process]struct{}
	unended   sync.WaitGroup
}

// Start calls start, unless Close has been called, and tracks the process it returns.
func (r *Running) Start(start func() (Process, error)) (Process, error) {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return nil, ErrClosed
	}
	r.unended.Add(1)
	r.mu.Unlock()

	process, err := start()
	if err != nil {
		r.unended.Done()
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.processes == nil {
		r.processes = map[Process]struct{}{}
	}
	r.processes[process] = struct{}{}
	if r.closed {
		go process.Stop(0)
	}
	go r.forgetWhenDone(process)
	return process, nil
}

func (r *Running) forgetWhenDone(process Process) {
	<-process.Done()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.processes, process)
	r.unended.Done()
}

// Close kills every process, those still starting included, and waits for their ends.
func (r *Running) Close() {
	r.mu.Lock()
	r.closed = true
	for process := range r.processes {
		go process.Stop(0)
	}
	r.mu.Unlock()
	r.unended.Wait()
}
