import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.index.memory.MemoryIndex;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;

/**
 * Measures Lucene at its best: queries parsed once, one reused MemoryIndex, streamed JSON, only
 * the fields that queries name, one searcher per document, no scoring and a warm JVM.
 */
public final class Throughput {
  record Request(List<String> queries, List<String> documents, Set<String> fields, double warmUpSeconds, double seconds) {}

  record Response(double documentsPerCPUSecond, long matches) {}

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final OperatingSystemMXBean OS = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private final Engine engine = new Engine(EnumSet.of(Engine.Fix.NUMBERS_IN_GROUPS));
  private final MemoryIndex index = new MemoryIndex();
  private final List<Query> queries = new ArrayList<>();
  private final List<byte[]> documents = new ArrayList<>();
  private final Set<String> fields;

  private Throughput(Request request) throws Exception {
    fields = request.fields;
    for (String query : request.queries) {
      queries.add(engine.parse(query));
    }
    for (String document : request.documents) {
      documents.add(document.getBytes(StandardCharsets.UTF_8));
    }
  }

  private void add(JsonParser json, String field) throws IOException {
    switch (json.currentToken()) {
      case START_OBJECT -> {
        for (String key; (key = json.nextFieldName()) != null; ) {
          json.nextToken();
          add(json, field == null ? key : field + "." + key);
        }
      }
      case START_ARRAY -> {
        while (!json.nextToken().isStructEnd()) {
          add(json, field);
        }
      }
      default -> {
        if (fields.contains(field)) {
          addScalar(json, field);
        }
      }
    }
  }

  private void addScalar(JsonParser json, String field) throws IOException {
    switch (json.currentToken()) {
      case VALUE_NUMBER_INT -> index.addField(new LongPoint(field, json.getLongValue()), null);
      case VALUE_NUMBER_FLOAT -> index.addField(new DoublePoint(field, json.getDoubleValue()), null);
      case VALUE_NULL -> {}
      default -> index.addField(field, json.getText(), engine.analyzer);
    }
  }

  private int match(byte[] document) throws IOException {
    index.reset();
    try (JsonParser json = JSON.createParser(document)) {
      json.nextToken();
      add(json, null);
    }
    IndexSearcher searcher = index.createSearcher();
    int matches = 0;
    for (Query query : queries) {
      matches += searcher.count(query);
    }
    return matches;
  }

  /**
   * Returns the best rate of several rounds, so that late compilation does not count against Lucene.
   * The seconds are of CPU time, so that a busy machine does not cut the warm-up short.
   */
  private double run(double seconds) throws IOException {
    final int rounds = 4;
    double best = 0;
    for (int round = 0, next = 0; round < rounds; round++) {
      long start = OS.getProcessCpuTime(), end = start + (long) (seconds * 1e9 / rounds), done = 0;
      while (OS.getProcessCpuTime() < end) {
        // Reading the CPU clock is slow, so do it rarely.
        for (long check = System.nanoTime() + 50_000_000; System.nanoTime() < check; done++) {
          match(documents.get(next++ % documents.size()));
        }
      }
      best = Math.max(best, done * 1e9 / (OS.getProcessCpuTime() - start));
    }
    return best;
  }

  public static void main(String[] args) throws Exception {
    Request request = JSON.readValue(System.in, Request.class);
    Throughput lucene = new Throughput(request);
    long matches = 0;
    for (byte[] document : lucene.documents) {
      matches += lucene.match(document);
    }
    lucene.run(request.warmUpSeconds);
    System.out.println(JSON.writeValueAsString(new Response(lucene.run(request.seconds), matches)));
  }
}
