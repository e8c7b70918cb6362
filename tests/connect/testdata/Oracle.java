import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/** Reads trials of transforms and regular expressions as JSON, and prints what Java makes of them. */
public final class Oracle {
    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final JsonConverter JSON = new JsonConverter();
    private static final SimpleHeaderConverter HEADERS = new SimpleHeaderConverter();

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        JSON.configure(Map.of("replace.null.with.default", "false"), false);
        JsonNode request = MAPPER.readTree(System.in);
        ObjectNode answer = MAPPER.createObjectNode();
        ArrayNode transforms = answer.putArray("transforms");
        for (JsonNode trial : request.get("transforms")) {
            transforms.add(transform(trial));
        }
        ArrayNode regexes = answer.putArray("regexes");
        for (JsonNode trial : request.get("regexes")) {
            regexes.add(regex(trial));
        }
        MAPPER.writeValue(System.out, answer);
    }

    private static ArrayNode transform(JsonNode trial) throws ReflectiveOperationException {
        Transformation<SinkRecord> transformation = create(trial.get("transform"));
        transformation.configure(config(trial.get("transform")));
        Predicate<SinkRecord> predicate = null;
        if (trial.has("predicate")) {
            predicate = create(trial.get("predicate"));
            predicate.configure(config(trial.get("predicate")));
        }
        ArrayNode outcomes = MAPPER.createArrayNode();
        for (JsonNode input : trial.get("records")) {
            SinkRecord record = read(input);
            try {
                boolean selected = predicate == null || predicate.test(record) != trial.get("negate").asBoolean();
                outcomes.add(write(selected ? transformation.apply(record) : record));
            } catch (RuntimeException e) {
                outcomes.addObject().put("error", e.toString());
            }
        }
        return outcomes;
    }

    @SuppressWarnings("unchecked")
    private static <T> T create(JsonNode plugin) throws ReflectiveOperationException {
        return (T) Class.forName(plugin.get("class").asText()).getConstructor().newInstance();
    }

    private static Map<String, String> config(JsonNode plugin) {
        Map<String, String> config = new HashMap<>();
        plugin.get("config").properties().forEach(p -> config.put(p.getKey(), p.getValue().asText()));
        return config;
    }

    private static SinkRecord read(JsonNode input) {
        SchemaAndValue key = JSON.toConnectData("", bytes(input.get("key")));
        SchemaAndValue value = JSON.toConnectData("", bytes(input.get("value")));
        Long timestamp = input.has("timestamp") ? input.get("timestamp").asLong() : null;
        SinkRecord record = new SinkRecord(input.get("topic").asText(), input.get("partition").asInt(), key.schema(), key.value(),
                value.schema(), value.value(), input.get("offset").asLong(), timestamp, TimestampType.CREATE_TIME);
        for (JsonNode header : input.get("headers")) {
            String name = header.get("name").asText();
            record.headers().add(name, HEADERS.toConnectHeader("", name, bytes(header.get("value"))));
        }
        return record;
    }

    private static byte[] bytes(JsonNode text) {
        return text == null ? null : text.asText().getBytes(StandardCharsets.UTF_8);
    }

    private static ObjectNode write(SinkRecord record) {
        ObjectNode outcome = MAPPER.createObjectNode();
        if (record == null) {
            return outcome.put("dropped", true);
        }
        outcome.put("topic", record.topic());
        outcome.put("key", envelope(record.keySchema(), record.key()));
        outcome.put("value", envelope(record.valueSchema(), record.value()));
        ArrayNode headers = outcome.putArray("headers");
        for (Header header : record.headers()) {
            byte[] value = HEADERS.fromConnectHeader("", header.key(), header.schema(), header.value());
            headers.addObject().put("name", header.key()).put("value", text(value));
        }
        return outcome;
    }

    private static String envelope(Schema schema, Object value) {
        return value == null ? null : text(JSON.fromConnectData("", schema, schema == null ? withoutDates(value) : value));
    }

    /** JsonConverter cannot write a Date without a schema, so it becomes epoch milliseconds. */
    private static Object withoutDates(Object value) {
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new HashMap<>();
            map.forEach((name, field) -> copy.put(name, withoutDates(field)));
            return copy;
        }
        return value instanceof Date date ? date.getTime() : value;
    }

    private static String text(byte[] data) {
        return data == null ? null : new String(data, StandardCharsets.UTF_8);
    }

    private static ObjectNode regex(JsonNode trial) {
        ObjectNode answer = MAPPER.createObjectNode();
        ArrayNode matches = answer.putArray("matches");
        ArrayNode replaced = answer.putArray("replaced");
        try {
            Pattern pattern = Pattern.compile(trial.get("pattern").asText());
            for (JsonNode text : trial.get("texts")) {
                matches.add(pattern.matcher(text.asText()).matches());
            }
            for (JsonNode text : trial.get("texts")) {
                Matcher matcher = pattern.matcher(text.asText());
                replaced.add(matcher.replaceFirst(trial.get("replacement").asText()));
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            answer.put("error", e.toString());
        }
        return answer;
    }
}
