import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Discards records. So that the work can be checked, it sends each partition's first row of a
 * batch to a loopback port, and before each commit how many records it has been given.
 */
public class DiscardSink extends SinkConnector {
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public Class<? extends Task> taskClass() { return DiscardTask.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, settings); }
    @Override public void stop() {}
    @Override public ConfigDef config() { return new ConfigDef(); }

    public static class DiscardTask extends SinkTask {
        private final ObjectMapper json = new ObjectMapper().disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);
        private Socket socket;
        private long unreported;

        @Override public String version() { return "1"; }
        @Override public void stop() {}

        @Override public void start(Map<String, String> settings) {
            try {
                socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(settings.get("port")));
                socket.setTcpNoDelay(true);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override public void put(Collection<SinkRecord> records) {
            int partition = -1;
            for (SinkRecord record : records) {
                if (record.kafkaPartition() != partition) {
                    partition = record.kafkaPartition();
                    send(record.value());
                }
            }
            unreported += records.size();
        }

        @Override public void flush(Map<TopicPartition, OffsetAndMetadata> offsets) {
            send(unreported);
            unreported = 0;
        }

        private void send(Object value) {
            try {
                ByteArrayOutputStream line = new ByteArrayOutputStream();
                json.writeValue(line, value);
                line.write('\n');
                line.writeTo(socket.getOutputStream());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
