package notify

import (
	"cmp"
	"context"
	"errors"
	netmail "net/mail"
	"net/url"
	"strconv"

	"github.com/wneessen/go-mail"
)

// Mailer sends through one SMTP server.
type Mailer struct {
	host, from string
	options    []mail.Option
}

// NewMailer reads smtp://USER@HOST:587, which needs STARTTLS, smtps:// for TLS from the start, or smtp+plain:// for none.
func NewMailer(address, password, from string) (*Mailer, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		u = &url.URL{}
	}
	scheme, known := map[string]struct {
		port string
		tls  mail.Option
	}{
		"smtp": {"587", mail.WithTLSPolicy(mail.TLSMandatory)}, "smtps": {"465", mail.WithSSL()}, "smtp+plain": {"25", mail.WithTLSPolicy(mail.NoTLS)},
	}[u.Scheme]
	if !known {
		return nil, errors.New("--smtp is smtp://USER@HOST:PORT for STARTTLS, smtps://… for TLS, or smtp+plain://… for none")
	}
	if _, err := netmail.ParseAddress(from); err != nil {
		return nil, errors.New("--smtp needs --mail-from with a mail address")
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), scheme.port)) // NewClient refuses what is out of range
	m := &Mailer{u.Hostname(), from, []mail.Option{scheme.tls, mail.WithPort(port), mail.WithTimeout(sendTimeout)}}
	if u.User != nil {
		inURL, _ := u.User.Password()
		m.options = append(m.options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(u.User.Username()), mail.WithPassword(cmp.Or(password, inURL)))
	}
	_, err = mail.NewClient(m.host, m.options...)
	return m, err
}

// Check connects and logs in.
func (m *Mailer) Check(ctx context.Context) error {
	return m.with(ctx, func(*mail.Client) error { return nil })
}

// with does work on a new connection.
func (m *Mailer) with(ctx context.Context, work func(*mail.Client) error) error {
	client, err := mail.NewClient(m.host, m.options...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return err
	}
	defer client.Close()
	return work(client)
}

func (m *Mailer) send(ctx context.Context, recipients []string, content message) error {
	if m == nil {
		return errors.New("this replica has no --smtp")
	}
	letter := mail.NewMsg()
	if err := cmp.Or(letter.From(m.from), letter.To(recipients...)); err != nil {
		return err
	}
	letter.Subject("[Rollcall] " + content.Data.Title)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, content.text())
	return m.with(ctx, func(client *mail.Client) error { return client.Send(letter) })
}
