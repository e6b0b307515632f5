package fleet

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxTokenWarnings bounds the warnings of one answer.
const maxTokenWarnings = 100

// LiveHolders counts the live instances, and the unlisted ones that are named, by their scope,
// their token and its secret.
func (f *Fleet) LiveHolders(q store.Queries) ([]store.Holders, error) {
	now, err := q.Uptime()
	if err != nil {
		return nil, err
	}
	holders, err := q.Holders(now - 2*f.settings.Heartbeat)
	if err != nil {
		return nil, err
	}
	unlisted, err := f.unlistedRows(q, 0)
	counts := map[store.Holders]int{}
	for _, row := range unlisted {
		counts[store.Holders{ScopeID: row.ScopeID, TokenID: row.TokenID, SecretNumber: row.SecretNumber}]++
	}
	for i, listed := range holders {
		listed.Count = 0
		holders[i].Count += counts[listed]
		delete(counts, listed)
	}
	for only, count := range counts {
		only.Count = count
		holders = append(holders, only)
	}
	return holders, err
}

// LiveByToken counts the live instances of all scopes.
func (f *Fleet) LiveByToken(q store.Queries) (access.Holders, error) {
	rows, err := f.LiveHolders(q)
	return ByToken(rows), err
}

// ByToken adds up the holders of several scopes.
func ByToken(rows []store.Holders) access.Holders {
	holders := access.Holders{}
	for _, row := range rows {
		holders.Add(row.TokenID, row.SecretNumber, row.Count)
	}
	return holders
}

// EndingTokens lists the tokens that can have a warning, or instances with an old secret.
func EndingTokens(q store.Queries) ([]store.Token, error) {
	return q.EndingTokens(store.Now(), store.Now().Add(access.WarnAhead))
}

// tokenWarnings warns of the tokens that the caller manages, and of the others for the instances that the caller sees.
func (f *Fleet) tokenWarnings(
	q store.Queries, caller *access.Principal, sees func(scopeID int64) bool,
) (warnings []adminapi.TokenWarning, err error) {
	tokens, err := EndingTokens(q)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	rows, err := f.LiveHolders(q)
	all := ByToken(rows)
	seen := ByToken(slices.DeleteFunc(rows, func(row store.Holders) bool { return !sees(row.ScopeID) }))
	for _, token := range tokens {
		if caller.Manages(token) {
			warnings = append(warnings, access.Warnings(token, all[token.ID], store.Now())...)
		} else if held := seen[token.ID]; held != nil {
			warnings = append(warnings, access.Warnings(token, held, store.Now())...)
		}
	}
	return soonest(warnings), err
}

// markOldTokens notes which of a scope's live instances have an old secret, and warns of their tokens' ends.
func markOldTokens(q store.Queries, standings []standing, call *adminapi.RollCall) error {
	tokens, err := EndingTokens(q)
	if err != nil || len(tokens) == 0 {
		return err
	}
	ends := map[access.Credential]store.Millis{}
	for _, token := range tokens {
		for _, old := range token.OldSecrets {
			ends[access.Credential{TokenID: token.ID, SecretNumber: old.Number}] = old.Ends
		}
	}
	holders, now := access.Holders{}, store.Now()
	for i, s := range standings {
		if !s.is("live") {
			continue
		}
		holders.Add(s.TokenID, s.SecretNumber, 1)
		if end := ends[credential(s.Instance)]; end > now {
			standings[i].oldTokenUntil = end
			call.OldToken++
		}
	}
	for _, token := range tokens {
		if held := holders[token.ID]; held != nil {
			call.TokenWarnings = append(call.TokenWarnings, access.Warnings(token, held, now)...)
		}
	}
	call.TokenWarnings = soonest(call.TokenWarnings)
	return nil
}

func soonest(warnings []adminapi.TokenWarning) []adminapi.TokenWarning {
	slices.SortStableFunc(warnings, func(a, b adminapi.TokenWarning) int { return a.At.Compare(b.At) })
	return warnings[:min(len(warnings), maxTokenWarnings)]
}
