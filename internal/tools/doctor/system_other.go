//go:build !linux

package doctor

func examineSystem() []Finding {
	return []Finding{{
		Topic: "system sync", Found: "unknown: only Linux tells its clock source and sync state",
		Advice: "'fgtime check SERVER' measures this machine's error.",
	}}
}
