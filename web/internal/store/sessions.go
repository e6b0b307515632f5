package store

// Session is a login, known by the hash of its cookie.
type Session struct {
	Hash    string
	UserID  int64
	Expires Millis
}

// CreateSession stores a session, and forgets those that have expired.
func (tx *Tx) CreateSession(session Session) error {
	if err := tx.db.Where("expires <= ?", Now()).Delete(&Session{}).Error; err != nil {
		return err
	}
	return tx.db.Create(&session).Error
}

// SessionUser finds the user of a session that has not expired.
func (q Queries) SessionUser(hash string) (User, bool, error) {
	return first[User](q.db.Joins("JOIN sessions s ON s.user_id = users.id").Where("s.hash = ? AND s.expires > ?", hash, Now()))
}

// DeleteSession ends a session.
func (tx *Tx) DeleteSession(hash string) error {
	return tx.db.Where("hash = ?", hash).Delete(&Session{}).Error
}

// DeleteSessions ends all of a user's sessions but one, which may be empty.
func (tx *Tx) DeleteSessions(user User, keptHash string) error {
	return tx.db.Where("user_id = ? AND hash <> ?", user.ID, keptHash).Delete(&Session{}).Error
}

// LoginFailure is one wrong password.
type LoginFailure struct {
	NameHash, Address string
	Created           Millis
}

// LoginFailures lists the failures since a time that have the name or the address.
func (q Queries) LoginFailures(nameHash, address string, since Millis) ([]LoginFailure, error) {
	return all[LoginFailure](q.db.Where("created > ? AND (name_hash = ? OR address = ?)", since, nameHash, address))
}

// AddLoginFailure stores a failure, and forgets those before a time.
func (tx *Tx) AddLoginFailure(failure LoginFailure, forgetBefore Millis) error {
	if err := tx.db.Where("created < ?", forgetBefore).Delete(&LoginFailure{}).Error; err != nil {
		return err
	}
	return tx.db.Create(&failure).Error
}

// ClearLoginFailures forgets a name's failures from an address, or with no address from all.
func (tx *Tx) ClearLoginFailures(nameHash, address string) error {
	return tx.db.Where(&LoginFailure{NameHash: nameHash, Address: address}).Delete(&LoginFailure{}).Error
}
