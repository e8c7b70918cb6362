package kafkatest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
)

const replicas = 3

// Replicated is three Apache Kafka brokers, of which any one may be down.
type Replicated struct {
	*Cluster
	Brokers []*Broker
	// Proxied leads to the same brokers, and keeps a client on their proxies.
	Proxied string
}

// StartReplicated starts the brokers. For each, proxy is given an address to
// forward to, and returns its own.
func StartReplicated(t testing.TB, proxy func(broker string) string) *Replicated {
	t.Helper()
	var direct, proxies, controllers, voters []string
	for id := range replicas {
		direct, controllers = append(direct, harness.FreeAddress(t)), append(controllers, harness.FreeAddress(t))
		voters = append(voters, fmt.Sprintf("%d@%s", id, controllers[id]))
	}
	// franz-go asks a dead coordinator for a group's offsets until the metadata leaves it out.
	r := &Replicated{Cluster: Connect(t, strings.Join(direct, ","), kgo.MetadataMaxAge(time.Second))}
	for id := range replicas {
		behindProxy := harness.FreeAddress(t)
		proxies = append(proxies, proxy(behindProxy))
		r.Brokers = append(r.Brokers, newBroker(t, "384m", fmt.Sprintf(`node.id=%d
controller.quorum.voters=%s
listeners=PLAINTEXT://%s,PROXIED://%s,CONTROLLER://%s
advertised.listeners=PLAINTEXT://%[3]s,PROXIED://%[6]s
offsets.topic.replication.factor=3
min.insync.replicas=2
auto.leader.rebalance.enable=false
num.network.threads=1
num.io.threads=2
replica.fetch.backoff.ms=100
`, id, strings.Join(voters, ","), direct[id], behindProxy, controllers[id], proxies[id])))
	}
	r.Proxied = strings.Join(proxies, ",")
	for _, b := range r.Brokers {
		b.launch() // none is ready before a majority runs
	}
	for _, b := range r.Brokers {
		b.await()
	}
	return r
}

// CreateTopic creates a topic that every broker holds.
func (r *Replicated) CreateTopic(name string, partitions int32) {
	r.t.Helper()
	_, err := r.Admin.CreateTopic(r.context(), partitions, replicas, nil, name)
	require.NoError(r.t, err)
}

// WaitForReplicas returns every partition, the groups' own among them, once all
// brokers are in step.
func (r *Replicated) WaitForReplicas() (partitions []kadm.PartitionDetail) {
	r.t.Helper()
	harness.Until(r.t, "all replicas are in sync", func() bool {
		partitions = r.partitions()
		return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p kadm.PartitionDetail) bool { return len(p.ISR) < replicas })
	})
	return partitions
}

func (r *Replicated) partitions() (all []kadm.PartitionDetail) {
	topics, _ := r.Admin.ListTopicsWithInternal(r.context()) // the callers ask again
	topics.EachPartition(func(p kadm.PartitionDetail) { all = append(all, p) })
	return all
}

// MoveLeaders gives every partition another leader, and so every group another
// coordinator.
func (r *Replicated) MoveLeaders() {
	r.t.Helper()
	var order kadm.AlterPartitionAssignmentsReq
	for _, p := range r.WaitForReplicas() {
		order.Assign(p.Topic, p.Partition, []int32{(p.Leader + 1) % replicas, (p.Leader + 2) % replicas, p.Leader})
	}
	harness.Until(r.t, "the leaders have moved", func() bool {
		// Whatever fails shows in the leaders, and is tried again.
		_, _ = r.Admin.AlterPartitionAssignments(r.context(), order)
		_, _ = r.Admin.ElectLeaders(r.context(), kadm.ElectPreferredReplica, nil)
		partitions := r.partitions()
		return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p kadm.PartitionDetail) bool { return p.Leader != order[p.Topic][p.Partition][0] })
	})
}
