package convert

import (
	"regexp"
	"slices"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// kafkaTransform converts that tool's environment, whose kafka.* keys go to Kafka Streams.
func (c *conversion) kafkaTransform() plan {
	c.ownKeys = []string{"kafka.*", "rules.*", "retry.*", "play.*", "JsonTemplate.*", "LuceneMatcher.*"}
	config := c.in(c.config, "")
	streams := config.under("kafka.")
	consumer := streams.under("main.consumer.").or(streams.under("consumer.")).or(streams)
	producer := streams.under("producer.").or(streams)
	c.in(c.worker, "").ignore("kafka-transform has no worker", "*")

	id := streams.get("application.id").required()
	brokers := c.brokers(streams.get(brokersKey))
	commits := streams.get("commit.interval.ms")
	interval, known := commits.integer()
	input := slices.Concat([]node{
		brokers,
		field("topics", streams.get("topic.source").required().list()),
		id.as("consumer_group").Because("The application's own group, so that reading resumes at its offsets."),
		field("on_error", streamsErrorPolicy(streams)),
		field("commit_period", commits.ignoreIf(known && interval < 10, "offsets are committed every second").millis()),
	}, consumerFields(consumer), c.connection(consumer))
	output := slices.Concat([]node{
		brokers,
		streams.get("topic.sink").required().as("topic").Because("Headers are kept. To drop them, as kafka-transform did, add exclude_header_prefixes: ['']"),
	}, producerFields(producer), c.connection(producer))

	p := plan{
		source:     named("the kafka-transform application", id),
		input:      component("kafka", "kafka.topic.source", inputOrder(input)...),
		processors: []node{c.rules(config)},
		output:     onlyIf(!c.request.TransformsOnly, component("kafka", "kafka.topic.sink", output...)),
	}
	streamsKeys(streams)
	for _, options := range config.unread("JAVA_OPTS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS") {
		options.ignore("there is no JVM")
		if settingProperty.MatchString(options.value) {
			options.refuse("gives settings with -D; move them to lines of their own")
		}
	}
	return p
}

var settingProperty = regexp.MustCompile(`-D(?:kafka|rules|retry|sync|play|config|JsonTemplate|LuceneMatcher)\.`)

func streamsErrorPolicy(streams scope) node {
	handler := streams.get("default.deserialization.exception.handler", "deserialization.exception.handler").literal()
	switch class := handler.with(simpleName(handler.value)); {
	case class.is("LogAndContinueExceptionHandler"):
		streams.c.report.check("%s now also skips a record that a template does not fit, which stopped the application.", handler.key)
		return yamlout.String("skip")
	case !class.is("", "LogAndFailExceptionHandler"):
		handler.refuse("nekton cannot run a Java class; choose on_error in the pipeline instead")
	}
	return yamlout.String("stop")
}

func producerFields(producer scope) []node {
	const partitions = "nekton partitions by key as Java's default does, and in no other way"
	producer.requireDefault("partitioner.class", partitions, "DefaultPartitioner")
	producer.refuse(partitions, "partitioner.ignore.keys")
	producer.refuse("nekton delivers at least once, and has no transactions", "transactional.id")
	producer.ignore("nekton writes in order, idempotently and with acks=all", "acks", "enable.idempotence", "max.in.flight.requests.per.connection",
		"delivery.timeout.ms", "max.block.ms", "transaction.timeout.ms")
	producer.ignore("nekton writes each of the input's batches at once", "batch.size", "linger.ms", "buffer.memory", "compression.*.level", "partitioner.*")
	return []node{
		field("compression", producer.get("compression.type").choice("none", "gzip", "snappy", "lz4", "zstd")),
		field("max_message_bytes", producer.get("max.request.size").number()),
	}
}

// streamsKeys accounts for the keys of Kafka Streams itself.
func streamsKeys(streams scope) {
	streams.requireDefault("processing.guarantee", "nekton delivers at least once, and has no exactly-once mode", "at_least_once")
	streams.requireDefault("default.production.exception.handler", "nekton cannot run a Java class; choose on_error in the pipeline instead", "DefaultProductionExceptionHandler")
	for _, key := range []string{"default.timestamp.extractor", "timestamp.extractor"} {
		streams.requireDefault(key, "nekton keeps each record's own timestamp", "FailOnInvalidTimestamp")
	}
	streams.ignore("one process reads all partitions in parallel; start more to scale", "num.stream.threads")
	streams.ignore("Kafka Streams names the group after application.id", "group.id", "consumer.group.id")
	streams.ignore("the application names its own formats", "default.key.serde", "default.value.serde", "key.serde", "value.serde")
	streams.ignore("the rules keep no state", "state.dir", "state.cleanup.delay.ms", "replication.factor", "num.standby.replicas", "cache.max.bytes.buffering",
		"statestore.cache.max.bytes", "rocksdb.config.setter", "windowstore.*", "application.server", "topology.optimization", "restore.consumer.*",
		"global.consumer.*", "admin.*", "upgrade.from")
	streams.ignore("it tunes the Streams runtime", "poll.ms", "buffered.records.per.partition", "partition.grouper", "zookeeper.connect", "max.task.idle.ms", "task.timeout.ms")
}
