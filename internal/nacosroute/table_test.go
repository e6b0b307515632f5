package nacosroute

import (
	"strings"
	"testing"
)

func TestTheMostSpecificRouteWins(t *testing.T) {
	table := NewTable(
		Route{Match{}, "dev"},
		Route{Match{Namespace: "7f3a"}, "prod"},
		Route{Match{Group: "G"}, "group"},
		Route{Match{"7f3a", "G", "*"}, "group-here"},
		Route{Match{"", "G", "order*"}, "short"},
		Route{Match{"7f3a", "G", "order*"}, "short-here"},
		Route{Match{"*", "G", "order-service*"}, "long"},
		Route{Match{"", "G", "order-service.yaml"}, "exact"},
		Route{Match{"public", "G", "order-service.yaml"}, "exact-here"},
		Route{Match{DataID: "订单*"}, "orders"},
	)
	for address, want := range map[Address]string{
		{"", "", "a"}:                       "DEFAULT_GROUP/default/dev",
		{"public", "g", "a"}:                "g/default/dev",
		{"Public", "G", "a"}:                "group/default/Public",
		{"7f3a", "G", "orde"}:               "group-here/default/prod",
		{"test", "G", "order"}:              "short/default/test",
		{"7f3a", "G", "order.yaml"}:         "short-here/default/prod",
		{"7f3a", "G", "order-service"}:      "long/default/prod",
		{"7f3a", "G", "order-service.yaml"}: "exact/default/prod",
		{"", "G", "order-service.yaml"}:     "exact-here/default/dev",
		{"", "", "订单.yaml"}:                 "orders/default/dev",
	} {
		if got := table.Resolve(address).String(); got != want {
			t.Errorf("%q leads to %s, want %s", address, got, want)
		}
	}
	fewer := table.Without(Match{Namespace: "public"})
	if table.Env("") != "dev" || fewer.Env("") != "public" || fewer.Equal(table) {
		t.Errorf("the envs are %s and, without the route, %s", table.Env(""), fewer.Env(""))
	}
}

func TestAnEmptyTableTakesTheNamesAsTheyAre(t *testing.T) {
	if got := new(Table).Resolve(Address{DataID: "a"}).String(); got != "DEFAULT_GROUP/default/public" {
		t.Error(got)
	}
}

func TestARouteThatNoClientCouldMatchIsRefused(t *testing.T) {
	for route, want := range map[Route]string{
		{Match{Namespace: "*"}, "prod"}:                    "namespace",
		{Match{Group: "a/b"}, "app"}:                       "group",
		{Match{Group: "G*"}, "app"}:                        "group",
		{Match{"", "G", "*.yaml"}, "app"}:                  "dataId",
		{Match{"", "G", "a**"}, "app"}:                     "dataId",
		{Match{"", "G", "a\xff"}, "app"}:                   "dataId",
		{Match{"", "G", strings.Repeat("x", 257)}, "app"}:  "at most 256",
		{Match{Group: "G"}, "a:b"}:                         "1 to 64",
		{Match{Namespace: strings.Repeat("x", 129)}, "ok"}: "at most 128",
	} {
		if err := route.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", route, err, want)
		}
	}
}
