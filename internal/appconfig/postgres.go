package appconfig

// PostgresMemoryMB is the limit of the app's PostgreSQL, where the platform runs that.
func (c Config) PostgresMemoryMB() int { return max(1024, c.MemoryMB) }
