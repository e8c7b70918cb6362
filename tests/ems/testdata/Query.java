import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.StringJoiner;

/** Runs each argument in DuckDB. Prints a line for each row and an empty one after each query. */
public final class Query {
    public static void main(String[] queries) throws SQLException {
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:", offline);
                Statement statement = duckdb.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'");
            for (String query : queries) {
                try (ResultSet rows = statement.executeQuery(query)) {
                    while (rows.next()) {
                        StringJoiner line = new StringJoiner(" | ");
                        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                            line.add(rows.getString(i));
                        }
                        System.out.println(line);
                    }
                }
                System.out.println();
            }
        }
    }
}
