package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// leaseTerm is the least time in which the group can expel a member that it has just
// confirmed. A rebalance may start at once, and does not wait for the session to end.
func (conf *inputConfig) leaseTerm() time.Duration {
	return min(conf.sessionTimeout, conf.rebalanceTimeout)
}

// heartbeat asks the group whether this is still a member, and returns until when
// that must then hold. franz-go has its own heartbeats, but does not show their
// answers, and sends none while it waits for a rebalance to end.
//
// The broker starts the session anew when the request arrives, so counting from
// when it was sent errs on the safe side.
func (c *consumer) heartbeat(ctx context.Context) (until time.Time, err error) {
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group = c.conf.group
	request.MemberID, request.Generation = c.client.GroupMetadata()
	if c.conf.instanceID != "" {
		request.InstanceID = &c.conf.instanceID
	}
	sent := time.Now()
	response, err := request.RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	return sent.Add(c.conf.leaseTerm()), err
}

// startLease gives a member that has just joined its lease. Without the group's
// word, the lease has lapsed from the start.
func (c *consumer) startLease() *record.Lease {
	ctx, cancel := context.WithTimeout(c.usable, c.conf.sessionTimeout)
	defer cancel()
	for failures := 1; ctx.Err() == nil; failures++ {
		until, err := c.heartbeat(ctx)
		if err == nil || errors.Is(err, kerr.RebalanceInProgress) {
			return record.NewLease(until)
		}
		if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable {
			break
		}
		plugin.Sleep(ctx, plugin.Forever.Wait(failures))
	}
	return record.NewLease(time.Time{})
}

// renewLease keeps the lease up, and has the consumer replaced if that fails.
func (c *consumer) renewLease(ctx context.Context) {
	period := c.conf.leaseTerm() / 8
	stable := time.Now() // when no rebalance was last known to be under way
	for wait := period; plugin.Sleep(ctx, wait); {
		lease := c.currentLease()
		if lease == nil {
			wait, stable = period, time.Now()
			continue
		}
		if lease.Check() != nil {
			c.onLeaseLapsed(lease)
			wait = period
			continue
		}
		sent := time.Now()
		bounded, cancel := context.WithDeadline(ctx, lease.Until())
		until, err := c.heartbeat(bounded)
		cancel()
		switch {
		case err == nil:
			stable = sent
			lease.Renew(until)
		case errors.Is(err, kerr.RebalanceInProgress): // which also expels whoever does not rejoin in time
			lease.Renew(slices.MinFunc([]time.Time{until, stable.Add(c.conf.rebalanceTimeout)}, time.Time.Compare))
		}
		wait = min(untilTick(period), time.Until(lease.Until())/2+time.Millisecond)
	}
}

func (c *consumer) currentLease() *record.Lease {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lease
}

func (c *consumer) endLease() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lease != nil {
		c.lease.End()
		c.lease = nil
	}
}

func (c *consumer) onLeaseLapsed(lease *record.Lease) {
	if c.currentLease() != lease { // franz-go has noticed first, and rejoins by itself
		return
	}
	if c.usable.Err() == nil {
		c.log.Warnf("The group has not confirmed this member for %s, and may have given its partitions to another. "+
			"Nothing more is written until it has joined again.", c.conf.leaseTerm())
	}
	for _, p := range c.partitions() {
		p.cancel()
	}
	c.replace()
}
