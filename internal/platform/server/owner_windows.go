package server

func (dataFolder) checkOwner() error { return nil }
