package offsets

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka/source"
)

const targetForms = "start, end, an offset, a time such as 2026-01-31T10:00:00Z, a date in UTC, or an age such as 2h"

func (s *session) skip(ctx context.Context) error {
	records, err := s.nextRecords(ctx)
	if err != nil {
		return err
	}
	p, err := only(partitionsOf(records), "skip")
	if err != nil {
		return err
	}
	if s.source.StartOffset == "committed" && (p.Committed < 0 || p.Expired() || p.PastEnd) {
		return fmt.Errorf("nothing was skipped: start_offset is committed, and the group has no valid offset in %v; give it one with reset", p)
	}
	next := records[0]
	if wanted := s.flags.Int64("offset"); s.flags.IsSet("offset") && wanted != next.Offset {
		return fmt.Errorf("nothing was skipped: the next record in %v is at offset %d, not %d", p, next.Offset, wanted)
	}
	s.print(next)
	return s.move(ctx, []source.Partition{p}, []int64{next.Offset + 1})
}

func (s *session) reset(ctx context.Context) error {
	offsets, err := s.resolve(ctx, strings.TrimSpace(s.flags.String("to")))
	if err != nil {
		return err
	}
	return s.move(ctx, s.chosen, offsets)
}

// resolve returns a target's offset in each chosen partition.
func (s *session) resolve(ctx context.Context, target string) (offsets []int64, err error) {
	if offset, err := strconv.ParseInt(target, 10, 64); err == nil {
		p, err := only(s.chosen, "an offset")
		if err != nil {
			return nil, err
		}
		return []int64{offset}, checkRange(p, offset)
	}
	if at, ok := parseTime(target); ok {
		fmt.Fprintf(s.out, "Moving to the first record at or after %s.\n\n", at.UTC().Format(time.RFC3339Nano))
		return s.source.OffsetsAt(ctx, at, s.chosen)
	}
	for _, p := range s.chosen {
		switch strings.ToLower(target) {
		case "start", "earliest":
			offsets = append(offsets, p.Start)
		case "end", "latest":
			offsets = append(offsets, p.End)
		default:
			return nil, fmt.Errorf("reset needs --to with %s", targetForms)
		}
	}
	return offsets, nil
}

// parseTime refuses a time of day without a zone, since a guess could be hours off.
func parseTime(text string) (at time.Time, ok bool) {
	if age, err := time.ParseDuration(strings.ToLower(text)); err == nil {
		return time.Now().Add(-age.Abs()).Truncate(time.Second), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// move shows a change, and then makes it if that is wanted and safe.
func (s *session) move(ctx context.Context, partitions []source.Partition, offsets []int64) error {
	table := s.table("TOPIC\tPARTITION\tCOMMITTED\tNEW\tEFFECT")
	for i, p := range partitions {
		effect := "none"
		if distance := offsets[i] - p.Next; distance > 0 {
			effect = "skips " + display.Count(distance, "offset")
		} else if distance < 0 {
			effect = "goes back " + display.Count(-distance, "offset")
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%d\t%s\n", p.Topic, p.Number, committed(p), offsets[i], effect)
	}
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}

	if s.state.Members > 0 {
		return fmt.Errorf("nothing was changed, because group %q is active, with %s: %w", s.source.Group, display.Count(s.state.Members, "member"), source.ErrActive)
	}
	if !s.flags.Bool("yes") {
		fmt.Fprintln(s.out, "Nothing was changed. To make this change, add --yes.")
		return nil
	}
	if err := s.source.Commit(ctx, partitions, offsets); err != nil {
		return err
	}
	fmt.Fprintf(s.out, "Committed for group %s.\n", s.source.Group)
	return nil
}
