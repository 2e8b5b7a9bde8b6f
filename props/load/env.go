package load

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const envPrefix = "FGTIME_"

func envName(name string) string {
	return envPrefix + strings.ToUpper(strings.NewReplacer("/", "_", "-", "_").Replace(strings.TrimPrefix(name, "/")))
}

func (l *layers) readEnv() error {
	l.env = map[string]string{}
	var known []string
	for _, spec := range l.names.settings {
		path := withoutIndices(spec.Path)
		variables := []string{envName(path)}
		if spec.Flag != "" {
			variables = append(variables, envName(spec.Flag))
		}
		known = append(known, variables...)
		for _, name := range variables {
			if os.Getenv(name) == "" {
				continue
			}
			if other := l.env[path]; other != "" && os.Getenv(other) != os.Getenv(name) {
				return fmt.Errorf("%s and %s both set %s, and differ", other, name, path)
			}
			l.env[path] = name
			l.order = append(l.order, path)
			if err := l.viper.BindEnv(key(path), name); err != nil {
				return err
			}
		}
	}
	l.warnOfEnv(known)
	return nil
}

func (l *layers) warnOfEnv(known []string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, envPrefix) || slices.Contains(known, name) {
			continue
		}
		for _, meant := range known {
			if _, near := nearness(name, meant, "", false); near {
				l.warnings = append(l.warnings, fmt.Sprintf("%s is not a setting; did you mean %s?", name, meant))
				break
			}
		}
	}
}
