import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.index.memory.MemoryIndex;
import org.apache.lucene.queryparser.classic.ParseException;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.Query;

/** Lucene, set up to behave as kafka-transform does, apart from the given fixes. */
final class Engine {
  /** The places where kafka-transform strays from its documentation, and nekton does not. */
  enum Fix { FOLDED_PATTERNS, SEPARATE_NUMBER_TYPES, NUMBERS_IN_GROUPS, NO_SCORES, NO_WRAPAROUND }

  final Set<Fix> fixes;
  final Analyzer analyzer;

  Engine(Set<Fix> fixes) {
    this.fixes = fixes;
    this.analyzer = new Analyzer() {
      @Override protected TokenStreamComponents createComponents(String field) {
        Tokenizer words = new StandardTokenizer();
        return new TokenStreamComponents(words, fold(words));
      }

      @Override protected TokenStream normalize(String field, TokenStream text) {
        return fixes.contains(Fix.FOLDED_PATTERNS) ? fold(text) : text;
      }
    };
  }

  private static TokenStream fold(TokenStream text) {
    return new LowerCaseFilter(new ASCIIFoldingFilter(text));
  }

  private String floatField(String field) {
    return fixes.contains(Fix.SEPARATE_NUMBER_TYPES) ? field + "\0float" : field;
  }

  MemoryIndex index(JsonNode document) {
    MemoryIndex index = new MemoryIndex();
    add(index, null, document);
    return index;
  }

  private void add(MemoryIndex index, String field, JsonNode value) {
    for (Map.Entry<String, JsonNode> member : value.properties()) {
      add(index, field == null ? member.getKey() : field + "." + member.getKey(), member.getValue());
    }
    if (value.isArray()) {
      value.forEach(element -> add(index, field, element));
    } else if (value.isTextual() || value.isBoolean()) {
      index.addField(field, value.asText(), analyzer);
    } else if (value.isFloatingPointNumber()) {
      index.addField(new DoublePoint(floatField(field), value.doubleValue()), null);
    } else if (value.isBigInteger() && fixes.contains(Fix.NO_WRAPAROUND)) {
      index.addField(new LongPoint(field + "\0beyond", value.bigIntegerValue().signum()), null);
    } else if (value.isIntegralNumber()) {
      index.addField(new LongPoint(field, value.longValue()), null);
    }
  }

  boolean matches(MemoryIndex index, Query query) throws java.io.IOException {
    return fixes.contains(Fix.NO_SCORES) ? index.createSearcher().count(query) > 0 : index.search(query) > 0;
  }

  Query parse(String text) throws ParseException {
    QueryParser parser = new NumberParser();
    parser.setDefaultOperator(QueryParser.Operator.AND);
    parser.setAllowLeadingWildcard(true);
    parser.setSplitOnWhitespace(fixes.contains(Fix.NUMBERS_IN_GROUPS));
    return parser.parse(text);
  }

  private final class NumberParser extends QueryParser {
    NumberParser() {
      super("", Engine.this.analyzer);
    }

    @Override protected Query getFieldQuery(String field, String text, boolean quoted) throws ParseException {
      Query number = quoted ? null : numbers(field, text, text, true, true);
      return number != null ? number : super.getFieldQuery(field, text, quoted);
    }

    @Override protected Query getRangeQuery(String field, String lo, String hi, boolean withLo, boolean withHi)
        throws ParseException {
      Query number = lo == null && hi == null ? null : numbers(field, lo, hi, withLo, withHi);
      return number != null ? number : super.getRangeQuery(field, lo, hi, withLo, withHi);
    }
  }

  private Query numbers(String field, String lo, String hi, boolean withLo, boolean withHi) {
    try {
      return longs(field, lo, hi, withLo, withHi);
    } catch (NumberFormatException notLongs) {
      try {
        double from = lo == null ? Double.NEGATIVE_INFINITY : Double.parseDouble(lo);
        double to = hi == null ? Double.POSITIVE_INFINITY : Double.parseDouble(hi);
        return DoublePoint.newRangeQuery(floatField(field),
            withLo || lo == null ? from : DoublePoint.nextUp(from), withHi || hi == null ? to : DoublePoint.nextDown(to));
      } catch (NumberFormatException notDoubles) {
        return null;
      }
    }
  }

  private Query longs(String field, String lo, String hi, boolean withLo, boolean withHi) {
    long from = lo == null ? Long.MIN_VALUE : Long.parseLong(lo) + (withLo ? 0 : 1);
    long to = hi == null ? Long.MAX_VALUE : Long.parseLong(hi) - (withHi ? 0 : 1);
    Query range = LongPoint.newRangeQuery(field, from, to);
    if (lo != null && hi != null || !fixes.contains(Fix.NO_WRAPAROUND)) {
      return range;
    }
    Query beyond = LongPoint.newExactQuery(field + "\0beyond", lo == null ? -1 : 1);
    return new BooleanQuery.Builder().add(range, Occur.SHOULD).add(beyond, Occur.SHOULD).build();
  }
}
