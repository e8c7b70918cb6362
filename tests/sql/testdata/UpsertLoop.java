import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Upserts a topic's JSON rows, a transaction for each poll. Arguments: brokers, topic, batch size, JDBC URL, SQL. */
public class UpsertLoop {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "group.id", args[1], "max.poll.records", args[2],
        "auto.offset.reset", "earliest", "enable.auto.commit", "false", "max.partition.fetch.bytes", "8000000");
    try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        Connection database = DriverManager.getConnection(args[3]);
        PreparedStatement upsert = database.prepareStatement(args[4])) {
      database.setAutoCommit(false);
      consumer.subscribe(List.of(args[1]));
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
        if (records.isEmpty()) {
          continue;
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
          JsonNode row = json.readTree(record.value());
          upsert.setLong(1, row.get("id").longValue());
          upsert.setInt(2, row.get("customer").intValue());
          upsert.setString(3, row.get("state").textValue());
          upsert.setBigDecimal(4, row.get("total").decimalValue());
          LocalDateTime placed = LocalDateTime.ofInstant(Instant.parse(row.get("placed").textValue()), ZoneOffset.UTC);
          // Connector/J takes MariaDB for MySQL 5.5, and would drop a timestamp's fraction.
          upsert.setObject(5, args[3].startsWith("jdbc:mysql") ? placed.toString() : placed);
          upsert.setBoolean(6, row.get("paid").booleanValue());
          upsert.setString(7, row.get("note").textValue());
          upsert.addBatch();
        }
        upsert.executeBatch();
        database.commit();
        consumer.commitAsync();
      }
    }
  }
}
