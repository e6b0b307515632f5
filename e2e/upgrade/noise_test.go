package upgrade

import (
	"fmt"
	"math"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// This file takes out what differs between any two servers, even of one version.

const day = 24 * time.Hour

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	// farOff is when schedules are due. It is exact in every answer, as the times of imported history are.
	farOff = time.Now().Add(400 * day).UTC().Truncate(time.Hour)
)

// withoutNoise rounds the times that a server's clock gave to days from now, and drops random ids.
func withoutNoise(op string, a answer) {
	// A draft's stamps are random. Those of change requests are not.
	draftStamps := op != adminapi.GetReview.ID && op != adminapi.ActOnReview.ID
	eachObject(a, func(o object) {
		for field, value := range o {
			if text, ok := value.(string); ok {
				o[field] = timestamp.ReplaceAllStringFunc(text, roundTime)
			}
		}
		delete(o, "epoch")
		if stamp, _ := o["stamp"].(string); stamp != "" && draftStamps {
			o["stamp"] = "random"
		}
		if release, _ := o["release"].(string); release != "" {
			o["release"] = "random"
		}
	})
}

func roundTime(text string) string {
	moment, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || time.Until(moment).Abs() > 30*day {
		return text
	}
	return fmt.Sprintf("day %+d", int(math.Round(float64(time.Until(moment))/float64(day))))
}

// numberWithoutGaps makes PostgreSQL number schedules as SQLite does.
// Otherwise each that the released server rehearses and rolls back uses up an id.
func numberWithoutGaps(t *testing.T, database string) {
	conn, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer conn.Close(t.Context())
	const trigger = `
		CREATE FUNCTION next_number() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			NEW.id = (SELECT coalesce(max(id), 0) + 1 FROM schedules);
			RETURN NEW;
		END $$;
		CREATE TRIGGER numbering BEFORE INSERT ON schedules FOR EACH ROW EXECUTE FUNCTION next_number()`
	_, err = conn.Exec(t.Context(), trigger)
	must(t, err)
}
