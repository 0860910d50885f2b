package client

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// PD holds each schema element twice, under its id and under its name. The keys
// record:NAME.id and record:NAME.name are those two records of one property key,
// so a batch of both is one DDL, and a scan of PD shows whether it was torn.
const (
	recordPrefix = reserved + "record_"
	metadataRoot = "HUGEGRAPH/"
	recordFolder = "/" + DefaultGraph + "/SCHEMA/PROPERTY_KEY/"
)

// recordOf returns the record that a batch writes, without its suffix.
func recordOf(items []history.Item) (key, error) {
	if len(items) == 2 && items[0].Value != nil && items[1].Value != nil {
		first, second := min(items[0].Key, items[1].Key), max(items[0].Key, items[1].Key)
		stem, ok := strings.CutSuffix(first, ".id")
		if k, err := parseKey(stem); ok && err == nil && k.kind == record && k.name != "" && second == stem+".name" {
			return k, nil
		}
	}
	return key{}, errors.New("a batch is vertices, edges, or the two records of one DDL: record:NAME.id record:NAME.name")
}

func (c *Client) scanRecords(ctx context.Context, m *topology.Member) (items []history.Item, err error) {
	stored, err := c.scanKV(ctx, m, metadataRoot)
	for _, pair := range stored {
		_, place, ok := strings.Cut(pair.Key, recordFolder)
		var e struct {
			Name     string
			UserData userData
		}
		if !ok || json.Unmarshal([]byte(*pair.Value), &e) != nil {
			continue
		}
		folder, _, _ := strings.Cut(strings.ToLower(place), "/")
		if name, ok := strings.CutPrefix(e.Name, recordPrefix); ok && e.UserData.text(folder) != nil {
			items = append(items, history.Item{Key: key{kind: record, name: name + "." + folder}.String(), Value: e.UserData.text(folder)})
		}
	}
	return items, err
}
