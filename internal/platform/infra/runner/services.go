package runner

// CountServices returns a process whose memory includes that of what runs for it behind its services.
func CountServices(process Process, services []Service) Process {
	return withServices{process, services}
}

type withServices struct {
	Process
	services []Service
}

func (p withServices) Memory() int64 {
	total := p.Process.Memory()
	for _, service := range p.services {
		if service.Memory != nil {
			total += service.Memory()
		}
	}
	return total
}
