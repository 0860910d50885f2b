package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// indexFields has the types of index that create-index makes, with what each covers.
var indexFields = map[string][]string{
	"secondary": {setProperty, nameProperty},
	"range":     {longProperty},
	"unique":    {nameProperty},
}

type indexLabel struct {
	Name      string   `json:"name"`
	BaseType  string   `json:"base_type"`
	BaseValue string   `json:"base_value"`
	IndexType string   `json:"index_type"`
	Fields    []string `json:"fields"`
	Rebuild   bool     `json:"rebuild"`
}

// indexOf returns the index that "create-index [GRAPH/]SET TYPE" makes, and the prefix of its set's keys.
func indexOf(req cluster.Request) (set key, index indexLabel, err error) {
	if set, err = parseKey(req.Args[0]); err != nil {
		return set, index, err
	} else if set.kind != propertyKey || set.name == "" || strings.Contains(set.name, ".") {
		return set, index, fmt.Errorf("%q is not a set: for the keys typed:person.NAME or unique:person.NAME, write person", req.Args[0])
	}
	sort, err := spell.Pick("type of index", req.Args[1], "secondary", "range", "unique")
	set.kind, set.name = typed, set.name+"."
	if sort == "unique" {
		set.kind = unique
	}
	return set, indexLabel{
		Name: set.dataLabel() + "_" + sort, BaseType: "VERTEX_LABEL", BaseValue: set.dataLabel(),
		IndexType: strings.ToUpper(sort), Fields: indexFields[sort], Rebuild: req.Params.Bool(rebuildParam.Name, true),
	}, err
}

// createIndex returns once the index covers the vertices that were already there.
func (c *Client) createIndex(ctx context.Context, m *topology.Member, req cluster.Request) error {
	set, index, err := indexOf(req)
	if err == nil {
		err = c.ensureDataLabel(ctx, m, set)
	}
	if err != nil {
		return noEffect(err)
	}
	var made struct {
		Task int64 `json:"task_id"`
	}
	if err := c.send(ctx, m, index.creation(set), &made); err != nil || made.Task == 0 {
		return err
	}
	return c.awaitTask(ctx, m, set.url(fmt.Sprintf("/tasks/%d", made.Task)))
}

func (c *Client) awaitTask(ctx context.Context, m *topology.Member, path string) (ended error) {
	err := poll(ctx, func() error {
		var task struct {
			Status string `json:"task_status"`
			Result string `json:"task_result"`
		}
		if err := c.REST(ctx, m, http.MethodGet, path, nil, &task); err != nil {
			return err
		}
		switch task.Status {
		case "success":
		case "failed", "cancelled":
			ended = fmt.Errorf("its job ended as %s: %.300s", task.Status, task.Result)
		default:
			return errors.New("its job is " + task.Status)
		}
		return nil
	})
	return errors.Join(err, ended)
}
