package load

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
)

const envPrefix = "FGTIME_"

func envName(name string) string {
	return envPrefix + strings.ToUpper(strings.NewReplacer("/", "_", "-", "_").Replace(strings.TrimPrefix(name, "/")))
}

func (l *layers) readEnv() error {
	l.env = map[string]string{}
	var known []string
	for i, spec := range l.names.settings {
		path := spec.path
		variables := []string{envName(path)}
		// Of two settings with one flag, the one that was declared later has it.
		taken := slices.ContainsFunc(l.names.settings[i+1:], func(s setting) bool { return s.flag == spec.flag })
		if spec.flag != "" && !taken {
			variables = append(variables, envName(spec.flag))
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
	// FGTIME_PAGE is no setting, but a launched program has it.
	l.warnOfEnv(append(known, envPrefix+"PAGE"))
	return nil
}

func (l *layers) warnOfEnv(known []string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(strings.ToUpper(name), envPrefix) || slices.Contains(known, name) {
			continue
		}
		if meant := words.Nearest(name, known, 2); meant != "" {
			l.warn("%s is not a setting; did you mean %s?", words.Printable(name), meant)
		}
	}
}
