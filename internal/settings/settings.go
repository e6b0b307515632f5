// Package settings reads a program's settings from ROLLCALL_* variables and the files that they name.
package settings

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const maxSecretSize = 64 << 10

// Variable names the variable of a setting: "token-file" has ROLLCALL_TOKEN_FILE.
func Variable(name string) string {
	return "ROLLCALL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// FromEnvironment fills each flag that was not given from its [Variable], and marks it as changed.
// An empty variable counts as unset. A flag that can be repeated takes a list with commas.
// --help and --version are no settings, and have no variables.
func FromEnvironment(flags *pflag.FlagSet) error {
	var failure error
	flags.VisitAll(func(flag *pflag.Flag) {
		text := os.Getenv(Variable(flag.Name))
		if failure != nil || text == "" || flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if err := set(flag.Value, text); err != nil {
			failure = fmt.Errorf("%s is not a valid %s: %w", Variable(flag.Name), flag.Value.Type(), err)
			return
		}
		flag.Changed = true
	})
	return failure
}

func set(value pflag.Value, text string) error {
	list, ok := value.(pflag.SliceValue)
	if !ok {
		return value.Set(text)
	}
	var parts []string
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return list.Replace(parts)
}

// Secret reads ROLLCALL_<name>, or the file that ROLLCALL_<name>_FILE names. It is empty if neither is set.
func Secret(name string) (string, error) {
	variable := Variable(name)
	value, path := os.Getenv(variable), os.Getenv(variable+"_FILE")
	if path == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set: keep one", variable)
	}
	value, err := SecretFile(path)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", variable, err)
	}
	return value, nil
}

// SecretFile reads a file that holds one secret, without a BOM and the line ends after it.
// An empty file is an error, so that a failed mount never passes for "no password".
func SecretFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSecretSize+1))
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	switch {
	case len(content) > maxSecretSize:
		return "", fmt.Errorf("%s is larger than %d KiB", path, maxSecretSize>>10)
	case secret == "":
		return "", fmt.Errorf("%s is empty", path)
	case strings.Contains(secret, "\x00"):
		return "", fmt.Errorf("%s is not plain text: save it as UTF-8", path)
	}
	return secret, nil
}
