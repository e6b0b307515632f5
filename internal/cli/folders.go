package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
)

// readBundle reads a folder, or else a zip.
func readBundle[T any](c *invocation, path string, fromDir func(string) (T, error), fromZip func([]byte) (T, error)) (T, error) {
	if err := refuseOverridePath(path); err != nil {
		return *new(T), err
	}
	if isFolder(path) {
		content, err := fromDir(path)
		return content, about(path, err)
	}
	data, err := c.read(path, bundle.MaxZipSize, "a zip")
	if err != nil {
		return *new(T), err
	}
	content, err := fromZip(data)
	return content, about(path, err)
}

func (p *program) export() *cobra.Command {
	var (
		revision revisionFlag
		force    bool
	)
	command := p.command(spec{
		use: "export SCOPE PATH", short: "Write a release's own entries to a folder or a zip, without secrets",
		long: "A PATH that ends in .zip gets a zip, as does stdout for -. Any other is a folder.\n" +
			"Items, parents, formats and the names of secrets go into " + bundle.Manifest + ", and\n" +
			"overrides of files into " + bundle.OverridesFolder + "/SELECTOR/.",
		examples: []string{"export shop/prod shop.zip", "export shop/prod config/shop/default/prod --force"},
	}, func(c *invocation) error {
		path := c.args[0]
		asZip := strings.EqualFold(filepath.Ext(path), ".zip")
		inside, _ := os.ReadDir(path) // a folder that cannot be read fails when it is written
		switch _, err := os.Lstat(path); {
		case path == "-" && c.json:
			return usagef("stdout cannot take both the zip and --json")
		case !force && path != "-" && (len(inside) > 0 || asZip && err == nil):
			return fmt.Errorf("%s is in use: add --force to write over it", path)
		}
		archive, err := call(c, adminapi.Export, adminapi.ExportQuery{ScopePath: c.scope, Revision: revision.orZero()})
		if err != nil {
			return err
		}
		if archive.Revision == 0 {
			return fmt.Errorf("%s has no release yet", c.scope.Scope())
		}
		if len(archive.Secrets) > 0 {
			c.log.line("Secrets are left out: %s", strings.Join(archive.Secrets, ", "))
		}
		if len(archive.Purged) > 0 {
			c.log.line("Left out, since their content was purged: %s", strings.Join(archive.Purged, ", "))
			c.log.line("The manifest lists them under secrets, so that applying the folder leaves them as they are")
		}
		switch {
		case path == "-":
			_, err = c.out.raw.Write(archive.Zip)
			return err
		case asZip:
			err = os.WriteFile(path, archive.Zip, 0o666)
		default:
			err = bundle.Unpack(archive.Zip, path)
		}
		if err != nil {
			return err
		}
		exported := map[string]any{"revision": archive.Revision, "path": path, "secrets": append([]string{}, archive.Secrets...)}
		if len(archive.Purged) > 0 {
			exported["purged"] = archive.Purged
		}
		return c.print(exported, func() {
			c.out.line("%s: exported r%d to %s", c.scope.Scope(), archive.Revision, path)
		})
	})
	command.Flags().Var(&revision, "revision", "export this revision instead of the stable one")
	command.Flags().BoolVar(&force, "force", false, "write over an existing zip, or into a folder that has files; its other files stay")
	return command
}

func (p *program) importScope() *cobra.Command {
	var (
		flags   publishFlags
		request adminapi.PublishRequest
	)
	command := p.command(spec{
		use: "import SCOPE PATH", short: "Publish a folder or a zip, such as export writes",
		examples: []string{"import shop/2.0/prod shop.zip --create", "import shop/prod config/ --prune --dry-run"},
	}, func(c *invocation) error {
		folder, err := readBundle(c, c.args[0], bundle.ReadDir, bundle.ReadZip)
		if err != nil {
			return err
		}
		request.Edit = adminapi.EditOf(folder)
		return flags.publish(c, request)
	})
	command.Flags().BoolVar(&request.Create, "create", false, "create the scope if it is missing")
	command.Flags().BoolVar(&request.Prune, "prune", false, "delete the scope's own entries that PATH does not name, but for secrets")
	flags.add(command)
	command.AddCommand(p.importDisconf(), p.importApollo(), p.importNacos())
	return command
}
