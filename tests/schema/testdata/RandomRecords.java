import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;

/**
 * Given a seed and a count, prints random records, each on two lines: with its schema and its
 * nulls, and as JsonConverter writes it without a schema.
 */
public final class RandomRecords {
    private static final int SCALARS = 17;
    private static Random random;

    public static void main(String[] args) {
        random = new Random(Long.parseLong(args[0]));
        JsonConverter plain = converter(Map.of("schemas.enable", "false"));
        List<JsonConverter> enveloping = List.of(
            converter(Map.of("replace.null.with.default", "false")),
            converter(Map.of("replace.null.with.default", "false", "decimal.format", "NUMERIC")));
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            Schema schema = struct(3).build();
            Object value = value(schema);
            for (JsonConverter converter : List.of(enveloping.get(i % 2), plain)) {
                System.out.println(new String(converter.fromConnectData("t", schema, value), StandardCharsets.UTF_8));
            }
        }
    }

    private static JsonConverter converter(Map<String, String> options) {
        JsonConverter converter = new JsonConverter();
        converter.configure(options, false);
        return converter;
    }

    private static SchemaBuilder struct(int depth) {
        SchemaBuilder struct = SchemaBuilder.struct();
        for (int i = random.nextInt(6); i >= 0; i--) {
            struct.field("f" + i, member(depth - 1));
        }
        return struct;
    }

    private static Schema member(int depth) {
        SchemaBuilder type = switch (depth > 0 ? random.nextInt(6) : 5) {
            case 0 -> struct(depth);
            case 1 -> SchemaBuilder.array(member(depth - 1));
            case 2 -> SchemaBuilder.map(scalar().build(), member(depth - 1));
            default -> scalar();
        };
        if (type.type().isPrimitive() && random.nextInt(3) == 0) {
            type.defaultValue(value(type));
        }
        return (random.nextBoolean() ? type.optional() : type).build();
    }

    private static SchemaBuilder scalar() {
        return switch (random.nextInt(SCALARS)) {
            case 0 -> SchemaBuilder.bool();
            case 1 -> SchemaBuilder.int8();
            case 2 -> SchemaBuilder.int16();
            case 3 -> SchemaBuilder.int32();
            case 4 -> SchemaBuilder.int64();
            case 5 -> SchemaBuilder.float32();
            case 6 -> SchemaBuilder.float64();
            case 7 -> SchemaBuilder.bytes();
            case 8 -> Decimal.builder(random.nextInt(12) - 2);
            case 9 -> Date.builder();
            case 10 -> Time.builder();
            case 11 -> Timestamp.builder();
            case 12 -> SchemaBuilder.int32().name("io.debezium.time.Date");
            case 13 -> SchemaBuilder.int64().name("io.debezium.time.MicroTimestamp");
            case 14 -> SchemaBuilder.string().name("io.debezium.time.ZonedTimestamp");
            default -> SchemaBuilder.string();
        };
    }

    private static Object value(Schema schema) {
        if (schema.isOptional() && random.nextInt(4) == 0) {
            return null;
        }
        return switch (String.valueOf(schema.name())) {
            case Decimal.LOGICAL_NAME -> new BigDecimal(new BigInteger(bytes(1)), Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)));
            case Date.LOGICAL_NAME -> Date.toLogical(schema, random.nextInt(-5_000_000, 5_000_000));
            case Time.LOGICAL_NAME -> Time.toLogical(schema, random.nextInt(86_400_000));
            case Timestamp.LOGICAL_NAME -> Timestamp.toLogical(schema, random.nextLong() >> random.nextInt(40));
            case "io.debezium.time.ZonedTimestamp" -> "2030-06-01T09:15:0" + random.nextInt(10) + ".250000+05:30";
            default -> plainValue(schema);
        };
    }

    private static Object plainValue(Schema schema) {
        return switch (schema.type()) {
            case BOOLEAN -> random.nextBoolean();
            case INT8 -> (byte) random.nextInt();
            case INT16 -> (short) random.nextInt();
            case INT32 -> random.nextInt();
            case INT64 -> random.nextLong();
            case FLOAT32 -> (float) (random.nextGaussian() * Math.pow(10, random.nextInt(-20, 20)));
            case FLOAT64 -> random.nextGaussian() * Math.pow(10, random.nextInt(-200, 200));
            case STRING -> List.of("", "007", "null", "\"\\\n", "\u00e9\ud83d\ude00").get(random.nextInt(5));
            case BYTES -> bytes(0);
            case ARRAY -> {
                List<Object> list = new ArrayList<>();
                for (int i = random.nextInt(4); i > 0; i--) {
                    list.add(value(schema.valueSchema()));
                }
                yield list;
            }
            case MAP -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int i = random.nextInt(4); i > 0; i--) {
                    map.put(value(schema.keySchema()), value(schema.valueSchema()));
                }
                yield map;
            }
            case STRUCT -> {
                Struct struct = new Struct(schema);
                for (Field field : schema.fields()) {
                    struct.put(field, value(field.schema()));
                }
                yield struct;
            }
        };
    }

    private static byte[] bytes(int least) {
        byte[] bytes = new byte[least + random.nextInt(16)];
        random.nextBytes(bytes);
        return bytes;
    }
}
