package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const maxSchemaSize = 1 << 20

func (p *program) schema() *cobra.Command {
	inApp := func(run func(*invocation, adminapi.AppPath) error) func(*invocation) error {
		return func(c *invocation) error {
			if err := wire.CheckScopePart(c.args[0]); err != nil {
				return usagef("a schema belongs to an app, not to a scope: APP %w", err)
			}
			return run(c, adminapi.AppPath{App: c.args[0]})
		}
	}
	return group("schema", "Attach JSON Schemas to an app's files", "A schema holds for the files of one name in all of the app's scopes.",
		p.command(spec{
			use: "set APP FILE PATH", short: "Attach the JSON Schema at PATH to a file name",
			examples: []string{"schema set shop app.yaml app.schema.json"},
		}, inApp(setSchema)),
		p.command(spec{use: "list APP", short: "List an app's schemas", examples: []string{"schema list shop"}}, inApp(listSchemas)),
		p.command(spec{use: "get APP FILE", short: "Print a schema", examples: []string{"schema get shop app.yaml"}}, inApp(getSchema)),
		p.command(spec{use: "delete APP FILE", short: "Detach a schema", examples: []string{"schema delete shop app.yaml"}}, inApp(deleteSchema)))
}

func setSchema(c *invocation, app adminapi.AppPath) error {
	content, err := c.read(c.args[2], maxSchemaSize, "a schema")
	if err != nil {
		return err
	}
	text, err := format.File{Format: format.JSON, Content: content}.Text()
	if err != nil {
		return about(c.args[2], err)
	}
	body := adminapi.SchemaBody{AppPath: app, Body: adminapi.SchemaRequest{File: c.args[1], Text: text}}
	return show(c, adminapi.SetSchema, body, func(result adminapi.SchemaResult) {
		c.out.line("%s: attached the schema of %s", app.App, c.args[1])
		for _, violation := range result.Violations {
			c.log.line("warning: already published, and to be corrected by the file's next change: %s", violation)
		}
	})
}

func listSchemas(c *invocation, app adminapi.AppPath) error {
	return show(c, adminapi.ListSchemas, app, func(list adminapi.SchemaList) {
		var rows [][]string
		for _, schema := range list.Schemas {
			rows = append(rows, []string{schema.File, clock(schema.UpdatedAt), schema.UpdatedBy})
		}
		c.table("There are no schemas.", "FILE\tUPDATED\tBY", rows)
	})
}

func getSchema(c *invocation, app adminapi.AppPath) error {
	list, err := call(c, adminapi.ListSchemas, app)
	if err != nil {
		return err
	}
	for _, schema := range list.Schemas {
		if schema.File == c.args[1] {
			// An escaped carriage return would make the text invalid JSON.
			return c.print(schema, func() { c.out.block(strings.ReplaceAll(schema.Text, "\r\n", "\n")) })
		}
	}
	return fmt.Errorf("%s has no schema for %q", app.App, c.args[1])
}

func deleteSchema(c *invocation, app adminapi.AppPath) error {
	return show(c, adminapi.DeleteSchema, adminapi.SchemaQuery{AppPath: app, File: c.args[1]}, func(adminapi.None) {
		c.out.line("%s: detached the schema of %s", app.App, c.args[1])
	})
}
