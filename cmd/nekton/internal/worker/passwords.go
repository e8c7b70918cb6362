package worker

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/worker"
)

// passwords returns nil if anybody may come in. The file is read for each request, so a change holds at once.
func passwords(c *cli.Context, w *worker.Worker, properties map[string]string) (func() map[string]string, error) {
	path := c.String("basic-auth-file")
	if !c.IsSet("basic-auth-file") {
		if strings.TrimSpace(properties["rest.extension.classes"]) != "" && !c.Bool("allow-unauthenticated") {
			return nil, errors.New("rest.extension.classes may be what guards the API, and nekton cannot run it. " +
				"Name the file of its PropertyFileLoginModule with --basic-auth-file, or waive authentication with --allow-unauthenticated")
		}
		return nil, nil
	}
	if _, err := readPasswords(path); err != nil {
		return nil, err
	}
	return func() map[string]string {
		users, err := readPasswords(path)
		if err != nil {
			w.Log.Error("Nobody can sign in: " + err.Error())
		}
		return users
	}, nil
}

func readPasswords(path string) (users map[string]string, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		users, err = configfile.ReadProperties(data)
	}
	if err == nil && len(users) == 0 {
		err = errors.New(`it has no line such as "user: password"`)
	}
	for user, password := range users {
		if users[user] = strings.TrimSpace(password); users[user] == "" {
			err = errors.New("a user has no password")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--basic-auth-file: %w", err)
	}
	return users, nil
}
