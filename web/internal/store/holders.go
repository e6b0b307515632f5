package store

import (
	"cmp"
	"slices"
	"time"
)

// Holders counts a scope's instances that have last reported with one secret of a token.
type Holders struct {
	ScopeID, TokenID, SecretNumber int64
	Count                          int
}

// Holders counts the instances heard since a reading of the uptime clock, unless they have left or are cut off.
func (q Queries) Holders(since time.Duration) ([]Holders, error) {
	counts := map[Holders]int{}
	err := q.eachInstance(nil, func(i *Instance) {
		if !i.Leaving && i.Ended == "" && i.Heard >= since.Milliseconds() {
			counts[Holders{ScopeID: i.ScopeID, TokenID: i.TokenID, SecretNumber: i.SecretNumber}]++
		}
	})
	var holders []Holders
	for of, count := range counts {
		of.Count = count
		holders = append(holders, of)
	}
	slices.SortFunc(holders, func(a, b Holders) int {
		return cmp.Or(cmp.Compare(a.ScopeID, b.ScopeID), cmp.Compare(a.TokenID, b.TokenID),
			cmp.Compare(a.SecretNumber, b.SecretNumber))
	})
	return holders, err
}

// HeldSecrets lists the numbers of a token's secrets that any instance, listed or not, has last reported with.
func (q Queries) HeldSecrets(tokenID int64) (numbers []int64, err error) {
	err = q.db.Raw(`SELECT secret_number FROM instances WHERE token_id = ?
		UNION SELECT secret_number FROM unlisted_instances WHERE token_id = ?`, tokenID, tokenID).Scan(&numbers).Error
	return numbers, err
}

// EndingTokens lists the tokens in force that expire by a time, or have been rotated.
func (q Queries) EndingTokens(now, by Millis) ([]Token, error) {
	return all[Token](q.db.Where("revoked = 0 AND (expires = 0 OR expires > ?)", now).
		Where("secret_number > 0 OR expires BETWEEN 1 AND ?", by).Order("name"))
}
