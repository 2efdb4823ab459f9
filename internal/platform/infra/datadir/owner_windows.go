package datadir

func (Dir) CheckOwner() error { return nil }
