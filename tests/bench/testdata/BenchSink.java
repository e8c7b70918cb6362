import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Produces records to a topic if it is given one, and otherwise only counts them. */
public class BenchSink extends SinkConnector {
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public Class<? extends Task> taskClass() { return settings.containsKey("sink.topic") ? Produce.class : Count.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, settings); }
    @Override public void stop() {}
    @Override public ConfigDef config() { return new ConfigDef(); }

    /** Sends the size of each batch to a loopback port. */
    public static class Count extends SinkTask {
        private PrintStream sizes;

        @Override public String version() { return "1"; }
        @Override public void put(Collection<SinkRecord> records) { sizes.print(records.size() + "\n"); }
        @Override public void stop() { sizes.close(); }

        @Override public void start(Map<String, String> settings) {
            try {
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(settings.get("sink.port")));
                socket.setTcpNoDelay(true);
                sizes = new PrintStream(socket.getOutputStream());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Writes each row as JSON under its key, in order and at least once. */
    public static class Produce extends SinkTask {
        // JsonConverter refuses a date that has no schema.
        private final ObjectMapper json = new ObjectMapper().disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);
        private KafkaProducer<byte[], byte[]> producer;
        private String topic;
        private volatile Exception failure;

        @Override public String version() { return "1"; }
        @Override public void stop() { producer.close(); }

        @Override public void start(Map<String, String> settings) {
            topic = settings.get("sink.topic");
            producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", settings.get("sink.brokers"), "batch.size", 256 << 10),
                new ByteArraySerializer(), new ByteArraySerializer());
        }

        @Override public void put(Collection<SinkRecord> records) {
            try {
                for (SinkRecord record : records) {
                    producer.send(new ProducerRecord<>(topic, (byte[]) record.key(), json.writeValueAsBytes(record.value())), (written, e) -> {
                        if (e != null) failure = e;
                    });
                }
            } catch (JsonProcessingException e) {
                throw new ConnectException(e);
            }
        }

        @Override public void flush(Map<TopicPartition, OffsetAndMetadata> offsets) {
            producer.flush();
            if (failure != null) throw new ConnectException(failure);
        }
    }
}
