import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.index.memory.MemoryIndex;
import org.apache.lucene.queryparser.classic.ParseException;
import org.apache.lucene.search.Query;

/** Reads a Request on standard input and writes Lucene's Response, both as JSON. */
public final class Oracle {
  record Request(List<String> queries, List<String> documents, List<String> texts) {}

  /** An answer has a 0 or a 1 per document, or is "error". Causes are the fixes that it depends on. */
  record Verdict(String original, String fixed, Set<Engine.Fix> causes) {}

  record Response(List<Verdict> verdicts, List<List<String>> words) {}

  private static final ObjectMapper JSON = new ObjectMapper();

  private final Engine engine;
  private final List<MemoryIndex> indexes = new ArrayList<>();

  private Oracle(Set<Engine.Fix> fixes, List<String> documents) throws IOException {
    engine = new Engine(fixes);
    for (String document : documents) {
      indexes.add(engine.index(JSON.readTree(document)));
    }
  }

  private String answer(String text) throws IOException {
    Query query;
    try {
      query = engine.parse(text);
    } catch (ParseException | RuntimeException refused) {
      return "error";
    }
    StringBuilder answer = new StringBuilder();
    for (MemoryIndex index : indexes) {
      answer.append(engine.matches(index, query) ? '1' : '0');
    }
    return answer.toString();
  }

  private List<String> words(String text) throws IOException {
    List<String> words = new ArrayList<>();
    try (TokenStream stream = engine.analyzer.tokenStream("", text)) {
      CharTermAttribute word = stream.addAttribute(CharTermAttribute.class);
      for (stream.reset(); stream.incrementToken(); ) {
        words.add(word.toString());
      }
      stream.end();
    }
    return words;
  }

  public static void main(String[] args) throws IOException {
    Request request = JSON.readValue(System.in, Request.class);
    Oracle original = new Oracle(EnumSet.noneOf(Engine.Fix.class), request.documents);
    Oracle fixed = new Oracle(EnumSet.allOf(Engine.Fix.class), request.documents);
    List<Oracle> lackingOne = new ArrayList<>();
    for (Engine.Fix fix : Engine.Fix.values()) {
      lackingOne.add(new Oracle(EnumSet.complementOf(EnumSet.of(fix)), request.documents));
    }

    Response response = new Response(new ArrayList<>(), new ArrayList<>());
    for (String query : request.queries) {
      Verdict verdict = new Verdict(original.answer(query), fixed.answer(query), new TreeSet<>());
      for (Engine.Fix fix : Engine.Fix.values()) {
        if (!verdict.original.equals(verdict.fixed) && !lackingOne.get(fix.ordinal()).answer(query).equals(verdict.fixed)) {
          verdict.causes.add(fix);
        }
      }
      response.verdicts.add(verdict);
    }
    for (String text : request.texts) {
      response.words.add(original.words(text));
    }
    System.out.print(JSON.writeValueAsString(response));
    System.out.flush();
  }
}
