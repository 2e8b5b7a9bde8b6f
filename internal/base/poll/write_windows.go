package poll

// writeNow writes nothing, since a socket here has no write that cannot wait.
func writeNow(uintptr, []byte) int { return 0 }
