package datadir

func (Dir) checkOwner() error { return nil }
