package offsets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka/source"
)

// shownBytes is how much of a key, value or header is printed without --raw.
const shownBytes = 4096

var errCaughtUp = errors.New("there is no next record: the group has caught up")

func (s *session) show(context.Context) error {
	var lag int64
	for _, p := range s.chosen {
		lag += p.Lag()
	}
	fmt.Fprintf(s.out, "Group %s has %s and a lag of %d.\n\n", s.source.Group, display.Count(s.state.Members, "member"), lag)
	table := s.table("TOPIC\tPARTITION\tSTART\tCOMMITTED\tEND\tLAG\tOWNER")
	for _, p := range s.chosen {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%d\t%d\t%s\n",
			p.Topic, p.Number, p.Start, committed(p), p.End, p.Lag(), display.Printable([]byte(cmp.Or(p.Owner, "-")), shownBytes))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.chosen, func(p source.Partition) bool { return p.Committed < 0 }) {
		fmt.Fprintf(s.out, "\nWhere nothing is committed, start_offset applies: %s.\n", s.source.StartOffset)
	}
	for _, p := range s.chosen {
		if p.Expired() {
			fmt.Fprintf(s.out, "\nIn %v, offsets %d to %d were deleted before the group read them.\n", p, p.Committed, p.Start-1)
		} else if p.PastEnd {
			fmt.Fprintf(s.out, "\nIn %v, the committed offset is past the end. If the topic was created anew, reset the group.\n", p)
		}
	}
	return nil
}

func (s *session) table(heading string) *tabwriter.Writer {
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	return table
}

func committed(p source.Partition) string {
	if p.Committed < 0 {
		return "-"
	}
	return strconv.FormatInt(p.Committed, 10)
}

func (s *session) peek(ctx context.Context) error {
	find := s.nextRecords
	if s.flags.IsSet("offset") {
		find = s.recordAtOffset
	}
	records, err := find(ctx)
	if err != nil {
		return err
	}
	if s.flags.Bool("raw") {
		if _, err := only(partitionsOf(records), "--raw"); err != nil {
			return err
		}
		_, err := s.out.Write(records[0].Value)
		return err
	}
	for _, r := range records {
		s.print(r)
	}
	return nil
}

// found is a record that was read, with the partition that it came from.
type found struct {
	*kgo.Record
	in source.Partition
}

func partitionsOf(records []found) (partitions []source.Partition) {
	for _, r := range records {
		partitions = append(partitions, r.in)
	}
	return partitions
}

// nextRecords returns what the pipeline would read first in each chosen partition.
func (s *session) nextRecords(ctx context.Context) (next []found, err error) {
	for _, p := range s.chosen {
		records, err := s.source.Read(ctx, p, p.Next, 1)
		if err != nil {
			return nil, err
		}
		if len(records) > 0 {
			next = append(next, found{records[0], p})
		}
	}
	if len(next) == 0 {
		return nil, errCaughtUp
	}
	return next, nil
}

func (s *session) recordAtOffset(ctx context.Context) ([]found, error) {
	offset := s.flags.Int64("offset")
	p, err := only(s.chosen, "--offset")
	if err != nil {
		return nil, err
	}
	if err := checkRange(p, offset); err != nil {
		return nil, err
	}
	records, err := s.source.Read(ctx, p, offset, 1)
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, fmt.Errorf("%v has no record at offset %d or after it", p, offset)
	case records[0].Offset != offset:
		return nil, fmt.Errorf("%v has no record at offset %d; the next is at %d", p, offset, records[0].Offset)
	}
	return []found{{records[0], p}}, nil
}

func (s *session) print(r found) {
	fmt.Fprintf(s.out, "%v, offset %d\n  time    %s\n  key     %s\n", r.in, r.Offset,
		r.Timestamp.UTC().Format("2006-01-02T15:04:05.000Z"), display.Printable(r.Key, shownBytes))
	for _, h := range r.Headers {
		fmt.Fprintf(s.out, "  header  %s=%s\n", display.Printable([]byte(h.Key), shownBytes), display.Printable(h.Value, shownBytes))
	}
	fmt.Fprintf(s.out, "  value   %s\n\n", display.Printable(r.Value, shownBytes))
}
