import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.text.ParseException;
import java.text.SimpleDateFormat;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;

/** Answers each line of tab-separated words with one line. */
public final class Interop {
    private static final GenericData MODEL = new GenericData();

    public static void main(String[] args) throws IOException, ParseException {
        MODEL.addLogicalTypeConversion(new Conversions.DecimalConversion());
        MODEL.addLogicalTypeConversion(new TimeConversions.DateConversion());
        MODEL.addLogicalTypeConversion(new TimeConversions.TimeMillisConversion());
        MODEL.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] word = line.split("\t");
            System.out.println(switch (word[0]) {
                case "write-avro" -> writeAvro(new Schema.Parser().parse(word[1]));
                case "read-avro" -> readAvro(new Schema.Parser().parse(word[1]), word[2]);
                case "write-connect" -> writeConnect(word[1]);
                case "compare-connect" -> compareConnect(word[1]);
                case "read-connect" -> describe(readConnect(word[1]).value());
                case "format" -> new SimpleDateFormat(word[1], Locale.US).format(new Date(Long.parseLong(word[2])));
                case "parse" -> Long.toString(new SimpleDateFormat(word[1], Locale.US).parse(word[2]).getTime());
                default -> throw new IllegalArgumentException(word[0]);
            });
        }
    }

    private static GenericRecord avroRow(Schema type) {
        Schema link = type.getField("list").schema();
        String nines = "9".repeat(38);
        return avroRecord(type,
            new BigDecimal("0.33"), new BigDecimal("-0.01"), null, new BigDecimal(nines), new BigDecimal("-" + nines), 9007199254740993L,
            Instant.parse("1969-12-31T23:59:59.999999Z"), Instant.parse("9999-12-31T23:59:59.999999Z"),
            LocalDate.of(1969, 7, 20), LocalTime.of(10, 0, 0, 120_000_000),
            ByteBuffer.wrap(new byte[] {0, -1}), new GenericData.Fixed(type.getField("fixed").schema(), new byte[] {1, -2}),
            new GenericData.EnumSymbol(type.getField("state").schema(), "PAID"), Map.of("\u00e9", 1L),
            avroRecord(link, 1, avroRecord(link, 2, null)), 7L, List.of(0.1, -1e300));
    }

    private static GenericRecord avroRecord(Schema type, Object... values) {
        GenericRecord record = new GenericData.Record(type);
        for (int i = 0; i < values.length; i++) {
            record.put(i, values[i]);
        }
        return record;
    }

    private static String writeAvro(Schema event) throws IOException {
        GenericRecord value = avroRecord(event, avroRow(event.getField("data").schema()), avroRecord(event.getField("headers").schema(), "INSERT"));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        BinaryEncoder encoder = EncoderFactory.get().blockingBinaryEncoder(bytes, null);
        new GenericDatumWriter<GenericRecord>(event, MODEL).write(value, encoder);
        encoder.flush();
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    private static String readAvro(Schema type, String data) throws IOException {
        GenericRecord row = new GenericDatumReader<GenericRecord>(type, type, MODEL)
            .read(null, DecoderFactory.get().binaryDecoder(Base64.getDecoder().decode(data), null));
        String want = avroRow(type).toString();
        return row.toString().equals(want) ? "same" : row + " is not " + want;
    }

    private static Struct connectRow() {
        org.apache.kafka.connect.data.Schema int8 = SchemaBuilder.int8().build();
        Struct inner = new Struct(SchemaBuilder.struct().name("shop.Inner").optional().field("ok", SchemaBuilder.bool().build()).build()).put("ok", true);
        return new Struct(SchemaBuilder.struct().name("shop.Order").version(3).doc("An order.").parameter("origin", "test")
                .field("id", SchemaBuilder.int64().build())
                .field("total", Decimal.builder(2).optional().defaultValue(new BigDecimal("1.50")).build())
                .field("status", SchemaBuilder.string().name("shop.Status").version(2).optional().defaultValue("new").build())
                .field("day", org.apache.kafka.connect.data.Date.builder().defaultValue(new Date(86_400_000L)).build())
                .field("time", Time.SCHEMA)
                .field("at", Timestamp.SCHEMA)
                .field("ratio", SchemaBuilder.float32().build())
                .field("raw", SchemaBuilder.bytes().build())
                .field("counts", SchemaBuilder.map(int8, SchemaBuilder.array(int8).build()).build())
                .field("inner", inner.schema())
                .build())
            .put("id", 9007199254740993L).put("total", new BigDecimal("-0.01")).put("status", null)
            .put("day", new Date(-86_400_000L)).put("time", new Date(1)).put("at", new Date(-1))
            .put("ratio", 0.1f).put("raw", new byte[] {0, -1}).put("counts", Map.of((byte) 1, List.of((byte) 2))).put("inner", inner);
    }

    private static JsonConverter converter(String decimalFormat) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("decimal.format", decimalFormat, "replace.null.with.default", "false"), false);
        return converter;
    }

    private static String writeConnect(String decimalFormat) {
        Struct row = connectRow();
        return new String(converter(decimalFormat).fromConnectData("t", row.schema(), row), StandardCharsets.UTF_8);
    }

    private static SchemaAndValue readConnect(String envelope) {
        return converter("BASE64").toConnectData("t", envelope.getBytes(StandardCharsets.UTF_8));
    }

    /** A struct's equality covers its schema's names, versions, parameters and defaults. */
    private static String compareConnect(String envelope) {
        return readConnect(envelope).value().equals(connectRow()) ? "same" : "different: " + envelope;
    }

    private static String describe(Object value) {
        if (value instanceof Struct struct) {
            StringBuilder text = new StringBuilder("{");
            for (Field field : struct.schema().fields()) {
                text.append(text.length() > 1 ? " " : "").append(field.name()).append('=').append(describe(struct.getWithoutDefault(field.name())));
            }
            return text + "}";
        }
        if (value instanceof byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        }
        return String.valueOf(value instanceof Date date ? date.toInstant() : value);
    }
}
