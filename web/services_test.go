package web_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/sdk/coord"
)

// services lists what the caller is shown, as "NAME WHO SCOPE".
func (r *replica) services() (lines []string) {
	found := call(r, adminapi.ListServices, adminapi.ServicesQuery{})
	for _, service := range found.Services {
		if service.HiddenProviders {
			lines = append(lines, service.Name+" has hidden providers")
		}
		for _, m := range slices.Concat(service.Providers, service.Consumers) {
			lines = append(lines, fmt.Sprint(service.Name, " ", m.Address, " ", m.Scope))
		}
	}
	for _, holder := range slices.Concat(found.Leaders, found.Locks) {
		lines = append(lines, fmt.Sprint(holder.Name, " ", holder.Owner, " ", holder.Scope))
	}
	return lines
}

func TestServicesAreShownToThoseWhoMaySeeTheirScope(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	settings.ZooKeeper, settings.ZooKeeperPrefix = testenv.SharedZooKeeper(t)
	root := settings.ZooKeeperPrefix + "-services"
	settings.ZooKeeperRoot = root
	r, z := start(t, settings), openTree(t, settings.ZooKeeper, settings.ZooKeeperPrefix)
	join := func(name, scope string) (*coord.Client, *coord.Term) {
		client, err := coord.New(coord.Options{Servers: settings.ZooKeeper, Root: root, Owner: name + "1", Scope: scope})
		equal(t, "connecting", err, nil)
		t.Cleanup(func() { client.Close() })
		_, provided := client.Provide(t.Context(), name, "http://"+name+"1:80")
		_, locked := client.Lock(t.Context(), name+"-job")
		term, err := client.Campaign(t.Context(), name+"-boss")
		equal(t, "joining", errors.Join(provided, locked, err), nil)
		return client, term
	}
	shopClient, shopTerm := join("shop", "shop/prod")
	payClient, _ := join("pay", "pay/2.0/prod")
	join("old", "")
	_, err := shopClient.Consume(t.Context(), "pay", "consumer://shop1:1")
	equal(t, "consuming", err, nil)
	dubbo := root + "/old/providers/dubbo%3A%2F%2Fold2%3A20880"
	equal(t, "registering as Dubbo does", z.conn.Create(t.Context(), dubbo, []byte("10.0.0.7")), nil)

	shopper := r.newToken("shopper", "viewer", "shop/*/*")
	equal(t, "a viewer of one app", shopper.services(), []string{
		"pay has hidden providers", "pay shop1:1 shop/default/prod", "shop shop1:80 shop/default/prod",
		"shop-boss shop1 shop/default/prod", "shop-job shop1 shop/default/prod",
	})
	stranger := call(r.newToken("stranger", "owner", "shop/*/test"), adminapi.ListServices, adminapi.ServicesQuery{})
	equal(t, "an owner of another env", len(stranger.Services)+len(stranger.Leaders)+len(stranger.Locks), 0)
	everything := r.newToken("everything", "owner", "*/*/*")
	lacks(t, asJSON(everything.services()), "old", "rollcall")
	contains(t, asJSON(everything.services()), "pay pay1:80 pay/2.0/prod", "pay-boss pay1 pay/2.0/prod")
	contains(t, asJSON(r.services()), "old old1:80 ", "old old2:20880 ", "old-boss old1 ", "old-job old1 ", "pay pay1:80")
	refused(everything, adminapi.ListServices, adminapi.ServicesQuery{Root: "/dubbo"}, adminapi.Forbidden)
	refused(everything, adminapi.ListZnodes, adminapi.ZnodeQuery{}, adminapi.Forbidden)
	refused(everything, adminapi.GetStatus, adminapi.None{}, adminapi.Forbidden)

	// A place holds the owner and nothing else, which is how released clients read it.
	queue := root + "/.elections/shop-boss"
	nodes, _ := z.conn.Children(t.Context(), queue)
	slices.Sort(nodes)
	owner, _, _ := z.conn.Get(t.Context(), queue+"/"+nodes[0])
	equal(t, "the place", string(owner), "shop1")

	shopTerm.Resign()
	testenv.Eventually(t, "a term leaves no node", func() bool {
		nodes, err := z.conn.Children(t.Context(), queue)
		return len(nodes) == 0 && (err == nil || errors.Is(err, zk.ErrNoNode))
	})
	_, err = payClient.Campaign(t.Context(), "shop-boss")
	equal(t, "taking over", err, nil)
	lacks(t, asJSON(shopper.services()), "shop-boss")
}

func TestAPatternThatDoesNotSayWhichVersionsIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.newUser("una", "viewer shop/default/*")
	words := []string{"which versions", "shop/*/*", "shop/default/*"}
	grant := adminapi.Grant{Subject: "user:una", Role: "viewer", Scope: "shop/*"}
	refused(r, adminapi.SetGrant, with(grant), adminapi.Invalid, words...)
	token := adminapi.TokenTerms{Name: "ci", Role: "client", Scopes: []string{"cart/prod", "shop/*"}}
	refused(r, adminapi.CreateToken, with(adminapi.TokenRequest{TokenTerms: token}), adminapi.Invalid, words...)
	target := adminapi.TargetRequest{URL: "https://example.com/hook"}
	target.Kind, target.Scopes = "slack", []string{"shop/*"}
	refused(r, adminapi.SetTarget, named("ops", target), adminapi.Invalid, words...)
	refused(r, adminapi.DeleteGrant, adminapi.GrantQuery{Subject: "user:una", Scope: "shop/*"}, adminapi.Invalid, words...)
	call(r, adminapi.DeleteGrant, adminapi.GrantQuery{Subject: "user:una", Scope: "shop/default/*"})
}
