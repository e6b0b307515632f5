package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/gin-gonic/gin"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestTheOpenAPIDocumentIsCurrent(t *testing.T) {
	const path = "../../../docs/openapi.json"
	gin.SetMode(gin.ReleaseMode)
	a := new(API)
	a.Register(gin.New())
	want, err := json.MarshalIndent(a.huma.OpenAPI(), "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(path, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Fatal("docs/openapi.json is out of date: run go test ./web/internal/api -update")
	}
}
