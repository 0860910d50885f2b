package attach

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/secret"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// credentials has the names of variables, so that the file holds no secret.
type credentials struct {
	At       tree.Pos
	User     string `yaml:"user-env"`
	Password string `yaml:"password-env"`
	Token    string `yaml:"token-env"`
}

type tlsEntry struct {
	At         tree.Pos
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"server-name"`
}

// fill gives a site its credentials, and the means to keep them out of all that is recorded.
func (c credentials) fill(site *cluster.Site, secrets *secret.Hider) error {
	for _, field := range []struct {
		name, variable string
		value          *string
	}{{"user-env", c.User, &site.User}, {"password-env", c.Password, &site.Password}, {"token-env", c.Token, &site.Token}} {
		// The variable is not named, since somebody may have written the secret itself there.
		if *field.value = os.Getenv(field.variable); field.variable != "" && *field.value == "" {
			return c.At.Errorf("%s must name a variable of the environment that is set", field.name)
		}
	}
	site.Redact, site.AddSecret = secrets.Hide, secrets.Add
	secrets.Add(site.Password)
	secrets.Add(site.Token)
	if site.Password != "" {
		secrets.Add(base64.StdEncoding.EncodeToString([]byte(site.User + ":" + site.Password)))
	}
	return nil
}

// path is for one that the file gives.
func (f *file) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// tlsConfig returns nil if the file has no TLS.
func (f *file) tlsConfig() (config *tls.Config, err error) {
	t := f.TLS
	if t == nil {
		return config, nil
	}
	config = &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		text, err := os.ReadFile(f.path(t.CA))
		config.RootCAs = x509.NewCertPool()
		if err != nil {
			return nil, t.At.Wrap(err)
		} else if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, t.At.Errorf("%s has no certificate in PEM", t.CA)
		}
	}
	if t.Cert != "" || t.Key != "" {
		pair, err := tls.LoadX509KeyPair(f.path(t.Cert), f.path(t.Key))
		config.Certificates = []tls.Certificate{pair}
		if err != nil {
			return nil, t.At.Wrap(err)
		}
	}
	return config, nil
}
