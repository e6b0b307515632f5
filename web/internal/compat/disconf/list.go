package disconf

import (
	"hash/crc32"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// fieldError is disconf's status for a parameter that is at fault.
const fieldError = 2000

type config struct {
	ID         uint32  `json:"id"`
	Type       int     `json:"type"`
	Status     int     `json:"status"`
	Name       string  `json:"name"`
	Value      *string `json:"value"`
	AppID      uint32  `json:"appId"`
	Version    string  `json:"version"`
	EnvID      uint32  `json:"envId"`
	CreateTime string  `json:"createTime"`
	UpdateTime string  `json:"updateTime"`
}

func (r *Routes) list(q *request, withValues bool) error {
	held, fault, err := r.scope(q)
	if err != nil {
		return err
	}
	if fault != "" {
		message := gin.H{"field": gin.H{fault: "the " + fault + " is empty or unknown"}}
		q.PureJSON(http.StatusOK, gin.H{"success": "false", "status": fieldError, "sessionId": uuid.NewString(), "message": message})
		return nil
	}
	configs := []config{}
	if held != nil {
		for _, entry := range held.Stable().Entries {
			configs = append(configs, describe(held.Scope, entry, withValues))
		}
	}
	page := gin.H{"result": configs, "totalCount": len(configs), "pageNo": nil, "pageSize": nil, "order": nil, "orderBy": nil, "footResult": nil}
	q.PureJSON(http.StatusOK, gin.H{"success": "true", "sessionId": uuid.NewString(), "message": gin.H{}, "page": page})
	return nil
}

// describe makes ids of names, and gives every entry the time of its scope's last change. A file that is not text has no value.
func describe(scope store.Scope, entry wire.Entry, withValue bool) config {
	id := func(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) >> 1 }
	changed := scope.Updated.Time().Local().Format("20060102150405")
	described := config{
		ID: id(scope.Name().String() + "/" + entry.String()), Status: 1, Name: entry.Name,
		AppID: id(scope.App), Version: scope.Version, EnvID: id(scope.Env), CreateTime: changed, UpdateTime: changed,
	}
	if entry.Kind == wire.Item {
		described.Type = 1
	}
	if !withValue {
		return described
	}
	if entry.Kind == wire.Item {
		described.Value = new(string(entry.Content))
	} else if text, err := compat.As(entry, format.Text).Text(); err == nil {
		described.Value = &text
	}
	return described
}
