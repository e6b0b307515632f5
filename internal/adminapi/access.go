package adminapi

import "time"

// Credentials log a user in.
type Credentials struct {
	Username string `json:"username" maxLength:"200"`
	Password string `json:"password" maxLength:"1024"`
}

// Session describes the caller and the server.
type Session struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	CSRFToken string `json:"csrfToken,omitempty" doc:"Send as X-CSRF-Token on every write of a cookie session."`
	Version   string `json:"version"`
	ZooKeeper bool   `json:"zookeeper" doc:"The server mirrors into ZooKeeper."`
	Secrets   bool   `json:"secrets" doc:"The server has a master key, so it can store secrets."`
}

// TokenPath names a token.
type TokenPath struct {
	Name string `path:"name"`
}

// TokenRequest describes a token to create.
type TokenRequest struct {
	Name      string     `json:"name"`
	Role      string     `json:"role" enum:"client,monitor,admin" doc:"A client reads its scopes' releases and reports. A monitor reads /metrics."`
	Scopes    []string   `json:"scopes,omitempty" maxItems:"100" doc:"For a client: patterns such as shop/*/prod."`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
}

// Token is a token without its secret.
type Token struct {
	TokenRequest
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// NewToken is a token with its secret, which the server does not keep.
type NewToken struct {
	Token
	Secret string `json:"secret"`
}

// TokenList holds the tokens that are not revoked.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// Page selects part of a list.
type Page struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" minimum:"1" maximum:"10000" default:"100"`
}

// Reveal records that someone saw a secret.
type Reveal struct {
	Actor    string    `json:"actor"`
	Address  string    `json:"address"`
	At       time.Time `json:"at"`
	Scope    string    `json:"scope"`
	Entry    string    `json:"entry" doc:"file:NAME or item:NAME"`
	Revision int64     `json:"revision" doc:"0 for a draft."`
}

// RevealList holds reveals, newest first.
type RevealList struct {
	Reveals []Reveal `json:"reveals"`
}
