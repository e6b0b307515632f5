// Package wire is the protocol between servers and instances: names, routes,
// messages and the znode layout. docs/protocol.md describes it for other languages.
//
// Every request carries "Authorization: Bearer TOKEN". Every refusal is an
// application/problem+json body that decodes into [Problem].
package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

// InfoPath answers GET with [Info].
const InfoPath = "/client/v1/info"

// Routes below [ScopePath].
const (
	// SocketRoute, with a [Cursor] as its query, is a WebSocket of binary messages: each [Report] up, and [Message] down.
	// The first is the update that the cursor lacks, or a heartbeat if it is current.
	SocketRoute = "/socket"
	// PullRoute answers GET, with a [Cursor] as its query, by an [Update], or by 304 if the cursor is current.
	// The update is JSON, or [BinaryType] if that is preferred.
	PullRoute = "/release"
	// StreamRoute answers GET, with a [Cursor] as its query, by server-sent events: an [UpdateEvent] at once
	// unless the cursor is current, then one for each change, each relative to the one before it.
	// A comment line opens the stream and follows every heartbeat.
	StreamRoute = "/stream"
	// ReportRoute answers a POST of a [Report] with [Info].
	ReportRoute = "/reports"
	// FilesRoute and ItemsRoute, followed by an entry's name, answer GET with its bytes, an ETag and [RevisionHeader].
	FilesRoute = "/files/"
	ItemsRoute = "/items/"
)

// RevisionHeader names the revision that a single entry was read from.
const RevisionHeader = "X-Rollcall-Revision"

// TokenHeader, in the answer to a pull or an upgrade, is the same for all secrets of a token, and differs between tokens.
const TokenHeader = "X-Rollcall-Token-Id"

// UpdateEvent names the server-sent event whose single data line is an [Update].
const UpdateEvent = "update"

// ScopePath is the root of a scope's routes.
func ScopePath(scope Scope) string { return "/client/v1/scopes/" + scope.String() }

// Info tells instances how the server wants to be watched.
type Info struct {
	// HeartbeatMillis is the longest that an instance may leave between reports, and a stream between lines.
	HeartbeatMillis int64 `json:"heartbeatMillis"`
	// ReportMillis, in the answer to a report, asks for the next one sooner than the heartbeat.
	// A rollout watches its members closely this way.
	ReportMillis int64 `json:"reportMillis,omitempty"`
	// ReportDelayMillis, in the answer to a report, is the least time to leave between a change and its report.
	// It grows with the fleet, so that the first instances' reports do not hold up delivery to the last.
	ReportDelayMillis int64 `json:"reportDelayMillis,omitempty"`
	// Generation, in the answer to a report, is the scope's if the instance has not been offered the release that it
	// should run. If that does not come soon, the replica that it listens to is behind.
	Generation int64 `json:"generation,omitempty"`
	// Settled, in the answer to a report, names the release that the report runs if its probation is over, or it has none.
	// The instance then needs no earlier copy. OnProbation says that the stable release is still watched.
	Settled     string     `json:"settled,omitempty"`
	OnProbation bool       `json:"onProbation,omitempty"`
	ZooKeeper   *ZooKeeper `json:"zookeeper,omitempty"`
}

// ZooKeeper locates the znode tree.
type ZooKeeper struct {
	Servers []string `json:"servers"`
	Prefix  string   `json:"prefix"`
}

// Cursor says who asks and what it has received. Its zero value asks for the whole stable release.
type Cursor struct {
	Instance string
	// Labels are the instance's. If they are not given, the server takes those of its reports.
	Labels Labels
	// Epoch, Generation, Release and Revision come from the last Update received, whether it was applied or rejected.
	// Before the first, Release and Revision may be those of the last good copy.
	Epoch      string
	Generation int64
	Release    string
	Revision   int64
	// Packed allows entries that have a [Packing].
	Packed bool
	// Heard is a generation read from a znode: a replica that is behind it rereads the database first.
	Heard int64
}

// Query encodes the cursor for a URL.
func (c Cursor) Query() string {
	query := url.Values{
		"instance":   {c.Instance},
		"epoch":      {c.Epoch},
		"generation": {strconv.FormatInt(c.Generation, 10)},
		"release":    {c.Release},
		"revision":   {strconv.FormatInt(c.Revision, 10)},
		"heard":      {strconv.FormatInt(c.Heard, 10)},
	}
	if c.Labels != "" {
		query["label"] = c.Labels.pairs()
	}
	if c.Packed {
		query.Set("packing", "zstd")
	}
	return query.Encode()
}

// ParseCursor is the inverse of [Cursor.Query]. Every parameter is optional.
func ParseCursor(query url.Values) (Cursor, error) {
	c := Cursor{Instance: query.Get("instance"), Epoch: query.Get("epoch"), Release: query.Get("release")}
	c.Packed = query.Get("packing") == "zstd"
	var err error
	if c.Labels, err = parseLabels(query["label"]); err != nil {
		return Cursor{}, err
	}
	for name, number := range map[string]*int64{"generation": &c.Generation, "revision": &c.Revision, "heard": &c.Heard} {
		if text := query.Get(name); text != "" {
			if *number, err = strconv.ParseInt(text, 10, 64); err != nil {
				return Cursor{}, fmt.Errorf("%s is not a whole number", name)
			}
		}
	}
	return c, nil
}

// Update names the release that an instance should run, and carries what the instance lacks of it.
// An instance ignores a lower generation within an epoch, unless Rewound is set.
type Update struct {
	Epoch      string `json:"epoch"`
	Generation int64  `json:"generation"`
	// Rewound says that the database itself is behind the cursor, as after a restore from a dump.
	Rewound bool `json:"rewound,omitempty"`
	// Release is an id that no other release has, even after a restore, nor this one under other overrides.
	// It is empty while the scope has no release: the instance then keeps what it has.
	Release  string `json:"release"`
	Revision int64  `json:"revision"`
	// Canary marks a release whose rollout has not ended. On promotion it comes again without the mark.
	Canary bool `json:"canary,omitempty"`
	// Base is the release that Entries and Deleted change. If it is empty, Entries is the whole release.
	Base    string  `json:"base,omitempty"`
	Entries []Entry `json:"entries"`
	Deleted []Ref   `json:"deleted,omitempty"`
	// Digest is the [ReleaseDigest] of the whole release.
	Digest string `json:"digest"`
}

// Entry is a file or an item, with inheritance and references resolved.
type Entry struct {
	Ref `msg:",flatten"`
	// Format and Charset are empty for items, which are UTF-8.
	Format  string `json:"format,omitempty"`
	Charset string `json:"charset,omitempty"`
	// Secret marks a secret, and a file that has one resolved into it.
	Secret  bool   `json:"secret,omitempty"`
	Digest  string `json:"digest"`
	Content []byte `json:"content" msg:"content,limit=10485760"` // MaxFileSize
	// Packing is nil where Content is the entry's own.
	Packing *Packing `json:"packing,omitempty"`
}

// Packing says how an entry's own content is made from what an update carries.
type Packing struct {
	// Patch says that it is the content of the same entry in the update's base, with Splices made.
	// What is carried is then all that they put in, in their order.
	Patch   bool     `json:"patch,omitempty"`
	Splices []Splice `json:"splices,omitempty"`
	// Expanded is the size of what is carried once it is decompressed, or 0 if it is not a zstd frame.
	// In a patch, the frame's dictionary is all that the splices cut out, in their order.
	Expanded int `json:"expanded,omitempty"`
}

// MaxSplices is the most that one patch has.
const MaxSplices = 16384

// Splice replaces Cut bytes, from the offset At in the base, by Put bytes.
type Splice struct {
	At  int `json:"at"`
	Cut int `json:"cut"`
	Put int `json:"put"`
}

// Digest is the SHA-256 of content, in hexadecimal.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// ReleaseDigest hashes one line "DIGEST KIND:NAME\n" for each entry, in the order of [Ref.Compare].
func ReleaseDigest(entries []Entry) string {
	if byRef := func(a, b Entry) int { return a.Compare(b.Ref) }; !slices.IsSortedFunc(entries, byRef) {
		entries = slices.SortedFunc(slices.Values(entries), byRef)
	}
	lines := make([]byte, 0, 512)
	for _, entry := range entries {
		for _, part := range []string{entry.Digest, " ", string(entry.Kind), ":", entry.Name, "\n"} {
			lines = append(lines, part...)
		}
	}
	return Digest(lines)
}

// Problem is the part of a refusal that instances read.
type Problem struct {
	Status int `json:"status"`
	// Code is stable: unauthorized, forbidden, not_found, archived, invalid, too_large, too_many or unavailable.
	Code   string `json:"code"`
	Detail string `json:"detail"`
}
