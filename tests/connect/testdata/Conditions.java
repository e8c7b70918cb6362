import com.jayway.jsonpath.JsonPath;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;

/** Reads lines of a condition, a tab and a document, and prints whether each matches. */
public class Conditions {
    public static void main(String[] args) {
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
            String[] parts = line.split("\t");
            List<?> found = JsonPath.read(parts[1], parts[0]);
            System.out.println(!found.isEmpty());
        });
    }
}
