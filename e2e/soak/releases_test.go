//go:build linux

package soak

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// releasesQuery reads manifests of one part, which is what so few entries make.
const releasesQuery = `SELECT r.revision, e.files, e.heading, e.secret, coalesce(s.phase, ''),
	r.previous, to_timestamp(r.created / 1000.0), coalesce(r.undoes, 'null')::json, r.message,
	CASE WHEN s.phase = 'aborted' AND s.reason NOT LIKE 'aborted by %' THEN to_timestamp(s.ended / 1000.0) END,
	json_build_object('reason', coalesce(p.reason, s.reason), 'failures', coalesce(p.failures, s.failures)::json)
	FROM releases r JOIN contents m ON m.address = r.resolved_manifest
	CROSS JOIN LATERAL (SELECT json_object_agg(name, encode(sha256(c.data), 'hex')) AS files,
			min(encode(substr(c.data, 1, 40), 'escape')) FILTER (WHERE name = '` + firstFile + `') AS heading,
			min(c.address) FILTER (WHERE name = '` + secretFile + `') AS secret
		FROM json_to_recordset(convert_from(m.data, 'UTF8')::json -> 'entries') AS entry (name text, address text)
		JOIN contents c ON c.address = entry.address) e
	LEFT JOIN rollout_states s ON s.scope_id = r.scope_id AND s.revision = r.revision
	LEFT JOIN probations p ON p.scope_id = r.scope_id AND p.revision = (r.undoes::json ->> -1)::bigint
	WHERE r.scope_id = (SELECT id FROM scopes WHERE concat_ws('/', app, version, env) = $1) AND r.revision > $2
	ORDER BY r.revision`

type releaseRow struct {
	Revision               int64
	Files                  history.Files
	Heading, Secret, Phase string
	Previous               int64
	Created                time.Time
	Undoes                 []int64
	Message                string
	TurnedBack             *time.Time
	Case                   history.Case
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func query[Row any](ctx context.Context, db querier, sql string, args ...any) ([]Row, error) {
	rows, _ := db.Query(ctx, sql, args...) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// readReleases adds those that are not known yet.
func (w *world) readReleases(ctx context.Context, db querier, known map[string][]history.Release) error {
	for _, scope := range scopes {
		releases, err := w.releasesAfter(ctx, db, scope, int64(len(known[scope])))
		if err != nil {
			return err
		}
		known[scope] = append(known[scope], releases...)
	}
	return nil
}

func (w *world) releasesAfter(ctx context.Context, db querier, scope string, revision int64) ([]history.Release, error) {
	rows, err := query[releaseRow](ctx, db, releasesQuery, scope, revision)
	var releases []history.Release
	for _, row := range rows {
		var label string
		var number int64
		_, _ = fmt.Sscan(row.Heading, &label, &number) // a file that nobody sent shows by its digest
		// An address stands for the secret that its first release was sent with. Clients show whether it holds that.
		if w.secrets[row.Secret] == "" {
			w.secrets[row.Secret] = wire.Digest(secret(scope, number))
		}
		row.Files[secretFile] = w.secrets[row.Secret]
		releases = append(releases, history.Release{
			Scope: scope, Revision: row.Revision, Files: row.Files, Staged: row.Phase != "", Aborted: row.Phase == "aborted",
			Rejected: label == history.Poison, Harmful: label == history.Ill || label == history.Failing,
			Previous: row.Previous, Created: row.Created, Undoes: row.Undoes, Message: row.Message,
			TurnedBack: row.TurnedBack, Case: row.Case,
		})
	}
	return releases, err
}

func (w *world) newest(scope string) history.Release {
	return w.releases[scope][len(w.releases[scope])-1]
}

// revisionOf is the newest release with these files, or 0.
func (w *world) revisionOf(scope string, files history.Files) int64 {
	for _, release := range slices.Backward(w.releases[scope]) {
		if maps.Equal(release.Files, files) {
			return release.Revision
		}
	}
	return 0
}
