package record

import "fmt"

// Position is where a consumer group has read a record.
type Position struct {
	Group     string `json:"group"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

func (p Position) String() string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", p.Topic, p.Partition, p.Offset)
}

// PositionError is a failure, and the record at which it came.
type PositionError struct {
	Position
	Err error
}

func (e *PositionError) Error() string { return fmt.Sprintf("%v: %v", e.Position, e.Err) }
func (e *PositionError) Unwrap() error { return e.Err }
