import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Prints the topic and value of each record. It has the simple name of Ably's connector, so the
 * worker and nekton convert can be given the very same file.
 */
public final class ChannelSinkConnector extends SinkConnector {
    private Map<String, String> settings = Map.of();

    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public Class<? extends Task> taskClass() { return Printer.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, settings); }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public String version() { return "1"; }
    @Override public void stop() {}

    public static final class Printer extends SinkTask {
        @Override
        public void put(Collection<SinkRecord> records) {
            for (SinkRecord record : records) {
                System.out.println(record.topic() + " " + record.value());
            }
        }

        @Override public void start(Map<String, String> settings) {}
        @Override public String version() { return "1"; }
        @Override public void stop() {}
    }
}
