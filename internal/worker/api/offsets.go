package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/worker"
)

// Offsets is the answer at /offsets.
type Offsets struct {
	Offsets []Offset `json:"offsets"`
}

// Offset is what a group has committed in one partition.
type Offset struct {
	Partition struct {
		Topic     string `json:"kafka_topic"`
		Partition int32  `json:"kafka_partition"`
	} `json:"partition"`
	Offset struct {
		Offset int64 `json:"kafka_offset"`
	} `json:"offset"`
}

func (s *server) offsets(r *http.Request) (int, any, error) {
	_ = s.CatchUp(r.Context()) // an outage shows below
	input, err := s.Source(r.PathValue("name"), "")
	if err != nil {
		return 0, nil, orNotFound(err, notFound, r)
	}
	defer input.Close()
	_, committed, err := input.Describe(r.Context())
	var all Offsets
	for _, each := range committed.Sorted() {
		if each.At >= 0 {
			var o Offset
			o.Partition.Topic, o.Partition.Partition, o.Offset.Offset = each.Topic, each.Partition, each.At
			all.Offsets = append(all.Offsets, o)
		}
	}
	return http.StatusOK, all, err
}

type alterRequest struct {
	Offsets []struct {
		Partition settings `json:"partition"`
		Offset    settings `json:"offset"` // null to forget it
	} `json:"offsets"`
}

// alteration has its offsets in the order of set.
type alteration struct {
	set, forget []source.Partition
	offsets     []int64
}

func (request alterRequest) parse() (a alteration, err error) {
	if len(request.Offsets) == 0 {
		return a, refuse(http.StatusBadRequest, "Partitions / offsets need to be provided for an alter offsets request")
	}
	for _, each := range request.Offsets {
		partition, _ := each.Partition.split()
		number, err := strconv.ParseUint(partition["kafka_partition"], 10, 31)
		if partition["kafka_topic"] == "" || err != nil {
			return a, refuse(http.StatusBadRequest, "The partition for a sink connector offset must contain the keys 'kafka_topic' and 'kafka_partition', a name and a number")
		}
		p := source.Partition{Topic: partition["kafka_topic"], Number: int32(number)}
		if each.Offset == nil {
			a.forget = append(a.forget, p)
			continue
		}
		given, _ := each.Offset.split()
		offset, err := strconv.ParseUint(given["kafka_offset"], 10, 63)
		if err != nil {
			return a, refuse(http.StatusBadRequest, "The offset for a sink connector should either be null or contain the key 'kafka_offset', a number of 0 or more")
		}
		a.set, a.offsets = append(a.set, p), append(a.offsets, int64(offset))
	}
	return a, nil
}

func (a alteration) apply(ctx context.Context, input *source.Source) error {
	if a.set != nil {
		if err := input.Commit(ctx, a.set, a.offsets); err != nil {
			return err
		}
	}
	if a.forget != nil {
		return input.Forget(ctx, a.forget...)
	}
	return nil
}

func (s *server) alterOffsets(r *http.Request) (int, any, error) {
	request, err := readBody[alterRequest](r)
	if err != nil {
		return 0, nil, err
	}
	a, err := request.parse()
	if err != nil {
		return 0, nil, err
	}
	return s.changeOffsets(r, "altered", a.apply)
}

func (s *server) resetOffsets(r *http.Request) (int, any, error) {
	return s.changeOffsets(r, "reset", func(ctx context.Context, input *source.Source) error { return input.Forget(ctx) })
}

type message struct {
	Message string `json:"message"`
}

func (s *server) changeOffsets(r *http.Request, done string, change func(context.Context, *source.Source) error) (int, any, error) {
	name := r.PathValue("name")
	err := s.ChangeOffsets(r.Context(), name, func(input *source.Source) error { return change(r.Context(), input) })
	if errors.Is(err, worker.ErrNotStopped) {
		err = refuse(http.StatusBadRequest, "Connectors must be in the STOPPED state before their offsets can be modified. "+
			"This can be done for the specified connector by issuing a 'PUT' request to the '/connectors/%s/stop' endpoint", name)
	}
	// Connect words it so for every connector that nekton replaces.
	text := fmt.Sprintf("The Connect framework-managed offsets for this connector have been %s successfully. However, if this connector "+
		"manages offsets externally, they will need to be manually %[1]s in the system that the connector uses.", done)
	return http.StatusOK, message{text}, orNotFound(err, notFound, r)
}
