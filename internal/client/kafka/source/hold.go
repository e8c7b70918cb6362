package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// holdTerm is how long a holder that has crashed keeps the others out.
const holdTerm = 15 * time.Second

// Hold keeps every consumer out of the group until release, or fails with ErrActive if
// one is in it. It joins under a protocol that nobody else speaks, and a broker admits only
// members that have one in common. The lease lapses if the broker stops confirming that.
func (s *Source) Hold(ctx context.Context, topics []string) (_ *record.Lease, release func(), err error) {
	joined, err := s.join(ctx, topics)
	if errors.Is(err, kerr.InconsistentGroupProtocol) {
		return nil, nil, fmt.Errorf("group %q is active: %w", s.Group, ErrActive)
	} else if err != nil {
		return nil, nil, fmt.Errorf("joining group %q: %w", s.Group, s.explain(err))
	}
	lease := record.NewLease(time.Now().Add(holdTerm / 2)) // the answer may have been slow to arrive
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	var heartbeats sync.WaitGroup
	heartbeats.Go(func() {
		for plugin.Sleep(beating, holdTerm/8) {
			request, sent := kmsg.NewPtrHeartbeatRequest(), time.Now()
			request.Group, request.MemberID, request.Generation = s.Group, joined.MemberID, joined.Generation
			if response, err := request.RequestWith(beating, s.Client); err == nil && response.ErrorCode == 0 {
				lease.Renew(sent.Add(holdTerm))
			}
		}
	})
	return lease, func() {
		stop()
		heartbeats.Wait()
		lease.End()
		ctx, cancel := context.WithTimeout(context.Background(), kafka.RequestTimeout)
		defer cancel()
		leave := kmsg.NewPtrLeaveGroupRequest()
		leave.Group, leave.MemberID, leave.Members = s.Group, joined.MemberID, []kmsg.LeaveGroupRequestMember{{MemberID: joined.MemberID}}
		_, _ = leave.RequestWith(ctx, s.Client) // failing that, the session times out
	}, nil
}

func (s *Source) join(ctx context.Context, topics []string) (joined *kmsg.JoinGroupResponse, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	subscription := kmsg.NewConsumerMemberMetadata()
	subscription.Topics = topics // or the broker would expire their offsets
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType = s.Group, "consumer"
	join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = int32(holdTerm.Milliseconds()), int32(holdTerm.Milliseconds())
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "nekton-hold-" + rand.Text(), Metadata: subscription.AppendTo(nil)}}
	for err = kerr.MemberIDRequired; errors.Is(err, kerr.MemberIDRequired); {
		if joined, err = join.RequestWith(ctx, s.Client); err == nil {
			join.MemberID, err = joined.MemberID, kerr.ErrorForCode(joined.ErrorCode)
		}
	}
	if err != nil {
		return nil, err
	}

	nothing := kmsg.NewConsumerMemberAssignment()
	assign := kmsg.NewPtrSyncGroupRequest()
	assign.Group, assign.MemberID, assign.Generation = s.Group, joined.MemberID, joined.Generation
	assign.ProtocolType, assign.Protocol = &join.ProtocolType, joined.Protocol
	assign.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: nothing.AppendTo(nil)}}
	assigned, err := assign.RequestWith(ctx, s.Client)
	if err == nil {
		err = kerr.ErrorForCode(assigned.ErrorCode)
	}
	return joined, err
}
