package store

// User is someone who can log in.
type User struct {
	ID                 int64
	Name, PasswordHash string
}

// User finds a user by name.
func (q Queries) User(name string) (User, bool, error) {
	return first[User](q.db.Where("name = ?", name))
}

// SaveUser makes or changes a user, and ends the user's sessions.
func (tx *Tx) SaveUser(user User) error {
	if err := tx.db.Save(&user).Error; err != nil {
		return err
	}
	return tx.db.Where("user_id = ?", user.ID).Delete(&Session{}).Error
}

// Session is a login, known by the hash of its cookie.
type Session struct {
	Hash    string
	UserID  int64
	Expires Millis
}

// CreateSession stores a session, and forgets those that have expired.
func (q Queries) CreateSession(session Session) error {
	if err := q.db.Where("expires <= ?", Now()).Delete(&Session{}).Error; err != nil {
		return err
	}
	return q.db.Create(&session).Error
}

// SessionUser finds the user of a session that has not expired.
func (q Queries) SessionUser(hash string) (User, bool, error) {
	return first[User](q.db.Joins("JOIN sessions s ON s.user_id = users.id").Where("s.hash = ? AND s.expires > ?", hash, Now()))
}

// DeleteSession ends a session.
func (q Queries) DeleteSession(hash string) error {
	return q.db.Where("hash = ?", hash).Delete(&Session{}).Error
}

// Token is a bearer token, known by its hash. A revoked one keeps its row, and frees its name.
type Token struct {
	ID                        int64
	Name, Hash, Role          string
	Scopes                    []string `gorm:"serializer:json"`
	Creator                   string
	Created, Expires, Revoked Millis
}

// Tokens lists the tokens that are not revoked.
func (q Queries) Tokens() ([]Token, error) {
	return all[Token](q.db.Where("revoked = 0").Order("name"))
}

// TokenNames names every token that ever was, by id.
func (q Queries) TokenNames() (map[int64]string, error) {
	tokens, err := all[Token](q.db.Select("id", "name"))
	names := make(map[int64]string, len(tokens))
	for _, token := range tokens {
		names[token.ID] = token.Name
	}
	return names, err
}

// SaveToken makes or changes a token.
func (tx *Tx) SaveToken(token Token) error {
	tx.counters.TokenChanges++
	return tx.db.Save(&token).Error
}

// Reveal records that someone saw a secret.
type Reveal struct {
	ID                           int64
	Actor, Address, Scope, Entry string
	Revision                     int64
	Created                      Millis
}

// RecordReveal adds to the record.
func (q Queries) RecordReveal(reveal Reveal) error { return q.db.Create(&reveal).Error }

// Reveals reads the record, newest first.
func (q Queries) Reveals(offset, limit int) ([]Reveal, error) {
	return all[Reveal](q.db.Order("id DESC").Offset(offset).Limit(limit))
}
