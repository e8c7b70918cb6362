package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/ui/page"
)

type listing struct {
	Filter     string
	Rows       []row
	Total      int
	Troubled   int
	States     []stateCount
	Workers    []string
	Outage     string
	HasCluster bool
}

type row struct {
	worker.Pipeline
	Chart chart
}

type stateCount struct {
	State status.State
	Count int
}

func (c *console) list(w http.ResponseWriter, r *http.Request) {
	l := listing{Filter: r.URL.Query().Get("filter"), Outage: c.outage(r), Workers: c.Workers(), HasCluster: c.HasCluster()}
	all := c.Pipelines()
	slices.SortStableFunc(all, func(a, b worker.Pipeline) int { return cmp.Compare(rank(a), rank(b)) })
	counts, words := map[status.State]int{}, strings.Fields(strings.ToLower(l.Filter))
	for _, p := range all {
		if counts[p.State]++; p.InTrouble {
			l.Troubled++
		}
		text := strings.ToLower(p.Name + " " + string(p.State) + " " + p.Cause + " " + strings.Join(p.Topics(), " "))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			l.Rows = append(l.Rows, row{p, newChart(c.History(p.Name))})
		}
	}
	for state, count := range counts {
		l.States = append(l.States, stateCount{state, count})
	}
	slices.SortFunc(l.States, func(a, b stateCount) int { return cmp.Compare(worker.Urgency(a.State), worker.Urgency(b.State)) })
	l.Total = len(all)
	c.render(w, r, http.StatusOK, "Pipelines", page.View{Title: "Pipelines", Scripts: []string{"list.js"}, Template: "list", Data: l})
}

// rank puts those in trouble first. The rest stay in the order of their names, so that a row does not move when it is paused.
func rank(p worker.Pipeline) int {
	switch untroubled := worker.Urgency(status.Running); {
	case p.InTrouble:
		return worker.Urgency(p.State)
	case p.Refused != "":
		return untroubled
	default:
		return untroubled + 1
	}
}
